#pragma once

#include "backend/convolution/kernels.h"
#include "cuda/cuda_backend.h"

namespace corral::cuda {

/// The limit of a grid's second and third dimensions.
inline constexpr size_t most_grid_layers = 65535;

/// In picoseconds for each pixel, on an H100.
double direct_cost(Shape taps);
std::unique_ptr<convolution::Filter> make_direct_filter(CudaBackend& backend, ImagesView<const float> taps);
std::unique_ptr<convolution::Filter> make_tile_filter(CudaBackend& backend, ImagesView<const float> taps,
                                                      convolution::TileRadices radices);

}  // namespace corral::cuda
