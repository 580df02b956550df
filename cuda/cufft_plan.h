#pragma once

#include <cufft.h>

#include "backend/fft.h"

namespace corral::cuda {

/// A bare plan for one batch on the current GPU, which the caller must destroy.
cufftHandle create_cufft_handle(const FftLayout& layout, cudaStream_t stream);
void destroy_cufft_handle(cufftHandle plan) noexcept;
/// Only the direction, the packing and the precision of `layout` are read.
void execute_cufft(cufftHandle plan, const FftLayout& layout, void* input, void* output);
/// The work area that a plan would take, without making it.
size_t estimate_cufft_bytes(const FftLayout& layout);

}  // namespace corral::cuda
