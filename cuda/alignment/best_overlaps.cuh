#pragma once

#include "cuda/alignment/features.cuh"
#include "cuda/cuda_backend.h"

namespace corral::cuda {

/// The search proper: the product of every tile of features with every turned template, with the maximum fused in.
class BestOverlaps {
public:
    BestOverlaps(const CudaBackend& backend, const alignment::SearchModel& model);

    /// Raises the batch's keys, which must start at 0.
    void run(const alignment::SearchBatch& batch, const alignment::SearchTables& tables, TiledFeatures features,
             cudaStream_t stream) const;

    struct Problem;
    struct Kernel {
        void (*function)(Problem);
        int threads;
        int tiles_at_once;
    };

private:
    int row_splits(int rounds) const;

    Kernel kernel_;
    int multiprocessors_;
    int angles_;
    int chunks_;
    int chunk_bytes_;
    int block_chunks_;
};

}  // namespace corral::cuda
