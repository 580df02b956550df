#include <climits>

#include "backend/buffer.h"
#include "backend/tracking/kernels.h"
#include "backend/tracking/refinement.h"
#include "cuda/check.h"
#include "cuda/cuda_backend.h"
#include "cuda/tracking/scanner.cuh"

namespace corral::cuda {
namespace {

using namespace tracking;

// A block is one warp, and takes one point. Every lane makes the same decisions, from the same totals.
#define LANE_FUNCTION __device__ __forceinline__
using Real = float;
constexpr int lanes = warp_size;

LANE_FUNCTION int lane() { return static_cast<int>(threadIdx.x); }
LANE_FUNCTION Real splat(float value) { return value; }
LANE_FUNCTION Real lane_numbers() { return static_cast<float>(lane()); }
LANE_FUNCTION Real load(const float* values) { return __ldg(values + lane()); }
LANE_FUNCTION Real load(const float* values, int step, int count) {
    return lane() < count ? __ldg(values + lane() * step) : 0;
}
LANE_FUNCTION Real lesser(Real a, Real b) { return fminf(a, b); }
LANE_FUNCTION Real greater(Real a, Real b) { return fmaxf(a, b); }
LANE_FUNCTION Real first_lanes(Real first, int count, Real others) { return lane() < count ? first : others; }
LANE_FUNCTION float total(Real value) { return warp_total(value); }
LANE_FUNCTION float greatest(Real value) {
    return across_warp(value, [](Real a, Real b) { return greater(a, b); });
}
LANE_FUNCTION float least(Real value) { return -greatest(-value); }

#include "backend/tracking/lane_sums.h"

/// Keeps each lane's pixels in registers. Under a small distortion most rows need only six new ones.
class Sampler {
public:
    LANE_FUNCTION Sampler(Patch patch, float level, int count) : patch_(patch), level_(level), idle_(lane() >= count) {}

    LANE_FUNCTION Real operator()(Real x, Real y) {
        const float column = floorf(x);
        const float row = floorf(y);
        const int offset = static_cast<int>(row) * patch_.stride + static_cast<int>(column);
        const float* corner = patch_.at(-2, -2) + offset;
        if (!idle_) {
            for (int j = 0; j < 5; ++j) pixels_[j] = pixels_[j + 1];
            if (offset != expected_)
                for (int j = 0; j < 5; ++j) load_row(corner, j);
            load_row(corner, 5);
        }
        expected_ = offset + patch_.stride;
        return interpolate([this](int i, int j) { return pixels_[j][i]; }, cubic_weights(x - column),
                           cubic_weights(y - row));
    }

private:
    LANE_FUNCTION void load_row(const float* corner, int j) {
        for (int i = 0; i < 6; ++i) pixels_[j][i] = __ldg(corner + j * patch_.stride + i) - level_;
    }

    Patch patch_;
    float level_;
    bool idle_;
    int expected_ = INT_MIN;
    std::array<std::array<float, 6>, 6> pixels_{};
};

using Sums = LaneSums<Sampler>;

template <typename T>
__device__ void store_once(T& to, const T& value) {
    __syncwarp();
    if (lane() == 0) to = value;
}

__global__ void __launch_bounds__(lanes) describe_bases(const Job job) {
    store_once(job.data[blockIdx.x], describe_base<Sums>(job, blockIdx.x));
}

/// Leaves its matches for refine_matches, if it is given somewhere to put them.
template <bool one_piece>
__global__ void __launch_bounds__(lanes, one_piece ? 12 : 8) find_peaks(const Job job, Match* matches) {
    __shared__ Scanner<one_piece> scanner;
    scanner.clear();
    const Match match = find_peak<Sums>(scanner, job, blockIdx.x);
    if (matches != nullptr)
        store_once(matches[blockIdx.x], match);
    else
        store_once(job.tracks[blockIdx.x], conclude(job, blockIdx.x, match));
}

__global__ void __launch_bounds__(lanes, 16) refine_matches(const Job job, const Match* matches) {
    store_once(job.tracks[blockIdx.x], refine<Sums>(job, blockIdx.x, matches[blockIdx.x]));
}

template <typename Step>
__global__ void visit_elements(const Step step, Shape extent) {
    const int x = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
    if (x >= extent.width) return;
    for (int y = blockIdx.y; y < extent.height; y += gridDim.y) step(x, y);
}

class CudaTrackingKernels final : public TrackingKernels {
public:
    explicit CudaTrackingKernels(CudaBackend& backend) : backend_(backend) {}

    void for_each(const ElementStep& step) override {
        constexpr int threads = 256;
        constexpr int rows_per_block = 8;
        std::visit(
            [this](const auto& chosen) {
                const Shape extent = chosen.extent();
                const dim3 grid(divide_rounding_up(extent.width, threads),
                                divide_rounding_up(extent.height, rows_per_block));
                visit_elements<<<grid, threads, 0, backend_.stream()>>>(chosen, extent);
            },
            step);
        check_launch("visit_elements");
    }

    void prepare(const Job& job) override {
        describe_bases<<<job.count, lanes, 0, backend_.stream()>>>(job);
        check_launch("describe_bases");
    }

    void track(const Job& job) override {
        const bool refining = job.settings.refinement == Refinement::affine;
        if (refining && matches_.size() < job.count) matches_ = Buffer<Match>(backend_, job.count);
        const auto search = 2 * job.settings.half_size < scan_tile_side ? find_peaks<true> : find_peaks<false>;
        search<<<job.count, lanes, 0, backend_.stream()>>>(job, refining ? matches_.data() : nullptr);
        check_launch("find_peaks");
        if (!refining) return;
        refine_matches<<<job.count, lanes, 0, backend_.stream()>>>(job, matches_.data());
        check_launch("refine_matches");
    }

private:
    CudaBackend& backend_;
    Buffer<Match> matches_;
};

}  // namespace

std::unique_ptr<TrackingKernels> CudaBackend::tracking_kernels() {
    return std::make_unique<CudaTrackingKernels>(*this);
}

}  // namespace corral::cuda
