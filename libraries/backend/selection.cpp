#include "backend/selection.h"

#include <cstdlib>
#include <string_view>

#include "core/error.h"
#include "cpu/cpu_backend.h"

namespace corral {

std::unique_ptr<Backend> open_cpu(int threads) { return std::make_unique<cpu::CpuBackend>(threads); }

bool baseline_instructions_only() {
    const char* value = std::getenv("CORRAL_BASELINE");  // NOLINT(concurrency-mt-unsafe): nothing here sets variables
    return value != nullptr && std::string_view(value) == "1";
}

// With CUDA, cuda/devices.cpp defines these two.
#ifndef CORRAL_WITH_CUDA
int gpu_count() { return 0; }

std::unique_ptr<Backend> open_gpu(int /*index*/) {
    throw DeviceError(
        "this build has no CUDA backend; rebuild with nvcc on the PATH, or use --backend cpu where the program has it");
}
#endif

}  // namespace corral
