#include <fmt/core.h>

#include "backend/selection.h"
#include "core/error.h"
#include "cuda/cuda_backend.h"

namespace corral {

int gpu_count() {
    int count = 0;
    return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

std::unique_ptr<Backend> open_gpu(int index) {
    int count = 0;
    if (const cudaError_t status = cudaGetDeviceCount(&count); status != cudaSuccess)
        throw DeviceError(fmt::format(
            "no GPU can be used ({}); install an NVIDIA driver for CUDA {}, or use --backend cpu where the program "
            "has it",
            cudaGetErrorString(status), CUDART_VERSION / 1000));
    if (index < 0 || index >= count)
        throw DeviceError(fmt::format("there is no GPU {}; choose from 0 to {}", index, count - 1));
    return std::make_unique<cuda::CudaBackend>(index);
}

}  // namespace corral
