#pragma once

#include <cuda_runtime_api.h>

namespace corral::cuda {

/// The limit of a grid's second and third dimensions.
inline constexpr size_t most_grid_layers = 65535;

/// Throws DeviceError, or OutOfDeviceMemory, naming what was being done.
void check(cudaError_t status, const char* action);

inline void check_launch(const char* kernel) { check(cudaGetLastError(), kernel); }

}  // namespace corral::cuda
