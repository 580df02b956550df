#include "cuda/check.h"

#include <fmt/core.h>

#include "core/error.h"

namespace corral::cuda {

void check(cudaError_t status, const char* action) {
    if (status == cudaSuccess) return;
    cudaGetLastError();  // Otherwise the next launch check would report this failure again.
    const std::string message = fmt::format("CUDA: {}: {}", action, cudaGetErrorString(status));
    if (status == cudaErrorMemoryAllocation) throw OutOfDeviceMemory(message);
    if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorUnsupportedPtxVersion)
        throw DeviceError(message + "; add this card's compute capability to CUDA_ARCHS in xmipp.conf and rebuild");
    throw DeviceError(message);
}

}  // namespace corral::cuda
