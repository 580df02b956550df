#pragma once

#include "backend/convolution/kernels.h"
#include "cuda/check.h"
#include "cuda/cuda_backend.h"
#include "cuda/warp.cuh"

namespace corral::cuda {

/// For a whole warp whose lanes are threadIdx.x.
__device__ inline float level_by_warp(const convolution::Filtering& job, size_t image) {
    return convolution::level_of<warp_size>(job.images.image(image), job.images.shape.pixels(), threadIdx.x,
                                            [](float value, auto combine) { return across_warp(value, combine); });
}

void fill_levels(CudaBackend& backend, const convolution::Filtering& job);

/// In picoseconds for each pixel, on an H100.
double direct_cost(Shape taps);
std::unique_ptr<convolution::Filter> make_direct_filter(CudaBackend& backend, Shape taps);
std::unique_ptr<convolution::Filter> make_tile_filter(CudaBackend& backend, Shape taps,
                                                      convolution::TileRadices radices);

}  // namespace corral::cuda
