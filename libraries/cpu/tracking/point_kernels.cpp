#include "cpu/tracking/point_kernels.h"

#include "cpu/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/tracking/point_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace corral::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using namespace tracking;

#define LANE_FUNCTION inline
constexpr hn::CappedTag<float, 16> reals;
using Real = hn::Vec<decltype(reals)>;
constexpr int lanes = static_cast<int>(hn::MaxLanes(reals));

inline Real splat(float value) { return hn::Set(reals, value); }
inline Real load(const float* values) { return hn::LoadU(reals, values); }
inline Real lane_numbers() {
    static constexpr std::array<float, 16> numbers{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return load(numbers.data());
}
inline Real load(const float* values, int step, int count) {
    std::array<float, lanes> gathered{};
    for (int lane = 0; lane < count; ++lane) gathered[lane] = values[lane * step];
    return load(gathered.data());
}
inline Real lesser(Real a, Real b) { return hn::Min(a, b); }
inline Real greater(Real a, Real b) { return hn::Max(a, b); }
inline Real first_lanes(Real first, int count, Real others) {
    return hn::IfThenElse(hn::FirstN(reals, count), first, others);
}
inline float total(Real values) { return hn::GetLane(hn::SumOfLanes(reals, values)); }
inline float least(Real values) { return hn::GetLane(hn::MinOfLanes(reals, values)); }
inline float greatest(Real values) { return hn::GetLane(hn::MaxOfLanes(reals, values)); }

#include "backend/tracking/lane_sums.h"

struct Taps {
    const float* corner;
    int stride;
    float level;

    Real operator()(int x, int y) const { return load(corner + y * stride + x) - splat(level); }
};

/// Under a small distortion the lanes read consecutive pixels, in one run or two, so that plain loads replace gathers.
struct Sampler {
    Patch patch;
    float level;
    int count;

    Sampler(Patch patch, float level, int count) : patch(patch), level(level), count(count) {}

    Real operator()(Real x, Real y) const {
        const Real column = hn::Floor(x);
        const Real row = hn::Floor(y);
        const std::array<Real, 6> across = cubic_weights(x - column);
        const std::array<Real, 6> down = cubic_weights(y - row);
        const hn::RebindToSigned<decltype(reals)> integers;
        const auto starts = hn::ConvertTo(integers, row) * hn::Set(integers, patch.stride) +
                            hn::ConvertTo(integers, column - lane_numbers());
        std::array<int32_t, lanes> start_of_lane;
        hn::StoreU(starts, integers, start_of_lane.data());

        Real values = splat(0);
        auto waiting = hn::FirstN(integers, count);
        for (intptr_t lane = 0; lane >= 0; lane = hn::FindFirstTrue(integers, waiting)) {
            const auto run = starts == hn::Set(integers, start_of_lane[lane]);
            const Taps taps{patch.at(-2, -2) + start_of_lane[lane], patch.stride, level};
            values = hn::IfThenElse(hn::RebindMask(reals, run), interpolate(taps, across, down), values);
            waiting = hn::AndNot(run, waiting);
        }
        return values;
    }
};

using Sums = LaneSums<Sampler>;

}  // namespace

HWY_FLATTEN void prepare_range(const Job& job, size_t first, size_t last) {
    for (size_t i = first; i < last; ++i) job.data[i] = describe_base<Sums>(job, i);
}

HWY_FLATTEN void track_range(const Job& job, size_t first, size_t last, Scanner& scanner) {
    for (size_t i = first; i < last; ++i) {
        const Match match = find_peak<Sums>(scanner, job, i);
        job.tracks[i] =
            job.settings.refinement == Refinement::affine ? refine<Sums>(job, i, match) : conclude(job, i, match);
    }
}

}  // namespace corral::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace corral::cpu {

HWY_EXPORT(prepare_range);
HWY_EXPORT(track_range);

void prepare_points(const tracking::Job& job, size_t first, size_t last) {
    HWY_DYNAMIC_DISPATCH(prepare_range)(job, first, last);
}

void track_points(const tracking::Job& job, size_t first, size_t last, Scanner& scanner) {
    HWY_DYNAMIC_DISPATCH(track_range)(job, first, last, scanner);
}

}  // namespace corral::cpu
#endif
