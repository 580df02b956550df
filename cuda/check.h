#pragma once

#include <cuda_runtime_api.h>

namespace corral::cuda {

/// Throws DeviceError, or OutOfDeviceMemory, naming what was being done.
void check(cudaError_t status, const char* action);

inline void check_launch(const char* kernel) { check(cudaGetLastError(), kernel); }

}  // namespace corral::cuda
