#include "backend/alignment/kernels.h"
#include "core/error.h"
#include "cuda/cuda_backend.h"

namespace corral::cuda {

std::unique_ptr<alignment::Kernels> CudaBackend::alignment_kernels() {
    throw DeviceError("the CUDA backend cannot align images; use --backend cpu");
}

}  // namespace corral::cuda
