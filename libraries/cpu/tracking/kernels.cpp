#include "backend/tracking/kernels.h"

#include <omp.h>

#include "core/parallel.h"
#include "cpu/cpu_backend.h"
#include "cpu/tracking/point_kernels.h"

namespace corral::cpu {
namespace {

constexpr size_t points_at_once = 8;

class CpuTrackingKernels final : public TrackingKernels {
public:
    explicit CpuTrackingKernels(int threads) : threads_(threads), scanners_(threads) {}

    void for_each(const tracking::ElementStep& step) override {
        std::visit([this](const auto& chosen) { visit_elements(chosen); }, step);
    }

    void prepare(const tracking::Job& job) override {
        const auto prepare_range = [&](size_t first, size_t last) { prepare_points(job, first, last); };
        parallel_ranges(job.count, points_at_once, prepare_range, threads_);
    }

    void track(const tracking::Job& job) override {
        const auto track_range = [&](size_t first, size_t last) {
            track_points(job, first, last, scanners_[omp_get_thread_num()]);
        };
        parallel_ranges(job.count, points_at_once, track_range, threads_);
    }

private:
    template <typename Step>
    void visit_elements(Step step) const {
        constexpr int run = 256;
        const Shape extent = step.extent();
#pragma omp parallel for collapse(2) num_threads(threads_) firstprivate(step)
        for (int y = 0; y < extent.height; ++y)
            for (int first = 0; first < extent.width; first += run) {
                const int last = std::min(first + run, extent.width);
                for (int x = first; x < last; ++x) step(x, y);
            }
    }

    int threads_;
    std::vector<Scanner> scanners_;
};

}  // namespace

std::unique_ptr<TrackingKernels> CpuBackend::tracking_kernels() {
    return std::make_unique<CpuTrackingKernels>(threads_);
}

}  // namespace corral::cpu
