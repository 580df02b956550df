#pragma once

#include <memory>

#include "backend/correlation_kernels.h"
#include "cuda/cuda_backend.h"

namespace corral::cuda {

/// Every lag, for squares whose side is a power of two from 64 to 1024; otherwise null.
std::unique_ptr<FusedConvolution> plan_whole_convolution(CudaBackend& backend, Shape shape, size_t batch);

/// The lags nearest 0, for any even height; null if there are so many that a whole transform is quicker.
std::unique_ptr<FusedConvolution> plan_pruned_convolution(CudaBackend& backend, Shape shape, Shape lags, size_t batch);

}  // namespace corral::cuda
