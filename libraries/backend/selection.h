#pragma once

#include <memory>

#include "backend/backend.h"

namespace corral {

/// How many GPUs this process can use: 0 without a card or driver, or in a build without CUDA.
int gpu_count();

/// `threads` below 1 means every core that the process may run on.
std::unique_ptr<Backend> open_cpu(int threads = 0);

/// `index` counts among the visible GPUs. Throws DeviceError, with the remedy, if that GPU cannot be used.
std::unique_ptr<Backend> open_gpu(int index = 0);

/// Whether CORRAL_BASELINE=1 asks for the code that older hardware runs: AVX2, and tensor cores before Hopper's.
bool baseline_instructions_only();

}  // namespace corral
