#pragma once

#include "backend/alignment/kernels.h"
#include "cuda/cuda_backend.h"

namespace corral::cuda {

std::unique_ptr<alignment::Search> prepare_tensor_search(CudaBackend& backend, const alignment::SearchModel& model,
                                                         int references);

}  // namespace corral::cuda
