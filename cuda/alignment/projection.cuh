#pragma once

#include "backend/buffer.h"
#include "cuda/alignment/features.cuh"

namespace corral::cuda {

/// Computes the features of particles at every shift of a search.
class Projection {
public:
    Projection(Backend& backend, const alignment::SearchModel& model);

    void run(const alignment::SearchBatch& batch, const alignment::Shift* shifts, TiledFeatures features,
             cudaStream_t stream) const;

private:
    Buffer<float2> wave_numbers_;
    Buffer<uint4> basis_;
};

}  // namespace corral::cuda
