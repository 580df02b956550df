#include "cpu/vector_resampling.h"

#include <algorithm>
#include <array>

#include "cpu/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/vector_resampling.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace corral::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using Row = std::array<float, strip_width>;

/// Interpolates at points that lie inside the image, and leaves the others to sample_image.
void sample_row(const float* image, Shape shape, Edges edges, const Row& xs, const Row& ys, int count, Row& values) {
    const hn::ScalableTag<float> d;
    const hn::RebindToSigned<decltype(d)> integers;
    const auto lanes = static_cast<int>(hn::Lanes(d));
    const auto within = [&](auto position, int size) {
        return hn::And(hn::Ge(position, hn::Zero(d)), hn::Lt(position, hn::Set(d, static_cast<float>(size - 1))));
    };
    for (int first = 0; first < count; first += lanes) {
        const auto inside =
            hn::And(within(hn::LoadU(d, &xs[first]), shape.width), within(hn::LoadU(d, &ys[first]), shape.height));
        if (!hn::AllFalse(d, inside)) {
            const auto x = hn::IfThenElseZero(inside, hn::LoadU(d, &xs[first]));
            const auto y = hn::IfThenElseZero(inside, hn::LoadU(d, &ys[first]));
            const auto column = hn::ConvertTo(integers, x);
            const auto row = hn::ConvertTo(integers, y);
            const auto at = row * hn::Set(integers, shape.width) + column;
            const auto along = [&](const float* start) {
                const auto left = hn::GatherIndex(d, start, at);
                return hn::MulAdd(x - hn::ConvertTo(d, column), hn::GatherIndex(d, start + 1, at) - left, left);
            };
            const auto top = along(image);
            hn::StoreU(hn::MulAdd(y - hn::ConvertTo(d, row), along(image + shape.width) - top, top), d, &values[first]);
        }
        if (hn::AllTrue(d, inside)) continue;
        Row done;
        hn::StoreU(hn::IfThenElseZero(inside, hn::Set(d, 1)), d, done.data());
        for (int i = first; i < std::min(first + lanes, count); ++i)
            if (done[i - first] == 0) values[i] = sample_image(image, shape, edges, {xs[i], ys[i]});
    }
}

void resample(const Resampling& task, size_t image, int left) {
    const int width = task.result.shape.width;
    const int columns = std::min(strip_width, width - left);
    Row origins_x{}, origins_y{}, steps_x{}, steps_y{};
    for (int i = 0; i < columns; ++i) {
        const SampledLine line = task.line(image, left + i);
        origins_x[i] = line.origin.x;
        origins_y[i] = line.origin.y;
        steps_x[i] = line.step.x;
        steps_y[i] = line.step.y;
    }
    const float* source = task.source.image(image % task.source.count);
    const int origin_row = task.origin_row();
    Row weights, xs, ys, values;
    weights.fill(1);
    for (int y = 0; y < task.result.shape.height; ++y) {
        const size_t start = static_cast<size_t>(y) * width + left;
        if (task.weights != nullptr) std::copy_n(task.weights + start, columns, weights.begin());
        for (int i = 0; i < strip_width; ++i) {
            const Position at = SampledLine{{origins_x[i], origins_y[i]}, {steps_x[i], steps_y[i]}, origin_row}.at(y);
            // What is masked away need not take the slow way round the edges.
            const float counts = weights[i] != 0 ? 1 : 0;
            xs[i] = counts * at.x;
            ys[i] = counts * at.y;
        }
        sample_row(source, task.source.shape, task.edges, xs, ys, columns, values);
        float* result = task.result.image(image) + start;
        for (int i = 0; i < columns; ++i) result[i] = weights[i] * values[i];
        if (task.squares == nullptr) continue;
        float* squares = task.squares + image * task.result.shape.pixels() + start;
        for (int i = 0; i < columns; ++i) squares[i] = result[i] * result[i];
    }
}

}  // namespace corral::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace corral::cpu {

HWY_EXPORT(resample);

void resample_strip(const Resampling& task, size_t image, int left) {
    HWY_DYNAMIC_DISPATCH(resample)(task, image, left);
}

}  // namespace corral::cpu
#endif
