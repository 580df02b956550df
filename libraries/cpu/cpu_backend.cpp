#include "cpu/cpu_backend.h"

#include <fmt/core.h>
#include <hwy/targets.h>
#include <omp.h>
#include <unistd.h>

#include <cstring>
#include <new>

#include "backend/selection.h"

namespace corral::cpu {
namespace {
constexpr std::align_val_t cache_line{64};
}

CpuBackend::CpuBackend(int threads) : threads_(threads > 0 ? threads : omp_get_max_threads()) {
    // Highway numbers the better targets lower.
    [[maybe_unused]] static const bool limited =
        baseline_instructions_only() && (hwy::DisableTargets(HWY_AVX2 - 1), true);
}

std::string CpuBackend::name() const { return fmt::format("CPU, {} thread{}", threads_, threads_ == 1 ? "" : "s"); }

// The count of free pages leaves out the page cache, which is there for the taking.
size_t CpuBackend::free_bytes() const { return sysconf(_SC_PHYS_PAGES) / 2 * sysconf(_SC_PAGESIZE); }

std::unique_ptr<Backend> CpuBackend::another_queue() const { return std::make_unique<CpuBackend>(threads_); }

void* CpuBackend::allocate(size_t bytes, Memory /*memory*/) { return ::operator new(bytes, cache_line); }

void CpuBackend::release(void* data, Memory /*memory*/) noexcept { ::operator delete(data, cache_line); }

void CpuBackend::copy(void* to, const void* from, size_t bytes) {
    if (bytes > 0) std::memmove(to, from, bytes);
}

void CpuBackend::zero(void* data, size_t bytes) { std::memset(data, 0, bytes); }

}  // namespace corral::cpu
