#pragma once

#include "backend/alignment/kernels.h"
#include "cuda/cuda_backend.h"

namespace corral::cuda {

std::unique_ptr<alignment::BandTransform> plan_band_transform(CudaBackend& backend, Shape shape,
                                                              alignment::SpectrumLayout layout);

}  // namespace corral::cuda
