#include "convolution/taps.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <span>

#include "convolution/non_finite.h"

namespace corral::convolution {
namespace {

void require_usable(Shape shape, const char* what) {
    if (std::min(shape.width, shape.height) < 1 || std::max(shape.width, shape.height) > longest_side)
        throw InputError(fmt::format("cannot convolve with {} of {} pixels: a side must be 1 to {} long", what,
                                     to_string(shape), longest_side));
}

/// An offset of less than `size` that reads the same pixel as this one from every position; none if that is zero.
std::optional<int> folded(int offset, int size, Border border) {
    if (std::abs(offset) < size) return offset;
    if (border == Border::zero) return std::nullopt;
    if (border == Border::wrap) return offset % size;
    if (border == Border::clamp || size == 1) return std::clamp(offset, 1 - size, size - 1);
    const int period = 2 * (size - 1);
    const int rest = offset % period;
    if (std::abs(rest) < size) return rest;
    return rest < 0 ? rest + period : rest - period;
}

/// Where the rows, or the columns, of a kernel land.
struct Placement {
    std::vector<std::optional<int>> offsets;
    // These span the taps that are not zero, and the anchor: every pixel is then read, so that no NaN goes unnoticed.
    int least = 0;
    int greatest = 0;
    bool folds;

    Placement(int length, int anchor, int image_length, const Options& options)
        : folds(std::max(anchor, length - 1 - anchor) >= image_length) {
        offsets.reserve(length);
        for (int i = 0; i < length; ++i)
            offsets.push_back(folded(options.correlate ? i - anchor : anchor - i, image_length, options.border));
    }

    /// Line i's tap j is at `i * stride + j * other_stride`. The search of a line ends at its first tap that counts.
    void cover(const float* kernel, size_t stride, const Placement& other, size_t other_stride) {
        for (size_t i = 0; i < offsets.size(); ++i) {
            const std::optional<int> offset = offsets[i];
            if (!offset) continue;
            for (size_t j = 0; j < other.offsets.size() && (*offset < least || *offset > greatest); ++j)
                if (other.offsets[j] && kernel[i * stride + j * other_stride] != 0) {
                    least = std::min(least, *offset);
                    greatest = std::max(greatest, *offset);
                }
        }
    }
    int length() const { return greatest - least + 1; }
};

/// In double precision, since many values may land on one tap.
std::vector<double> folded_values(const float* kernel, const Placement& across, const Placement& down) {
    std::vector<double> sums(static_cast<size_t>(across.length()) * down.length());
    for (const auto& y : down.offsets)
        for (const auto& x : across.offsets) {
            if (x && y && *kernel != 0)
                sums[static_cast<size_t>(*y - down.least) * across.length() + *x - across.least] += *kernel;
            ++kernel;
        }
    return sums;
}

template <typename T>
void add_up(const std::vector<T>& values, Taps& taps) {
    double sum = 0;
    double magnitudes = 0;
#pragma omp simd reduction(+ : sum, magnitudes) simdlen(8)
    for (size_t i = 0; i < values.size(); ++i) {
        sum += values[i];
        magnitudes += std::abs(values[i]);
    }
    taps.sum = sum;
    taps.sum_of_magnitudes = magnitudes;
}

}  // namespace

Taps::Taps(ImagesView<const float> kernel, Shape image, const Options& options) : border(options.border) {
    require_usable(image, "images");
    require_usable(kernel.shape, "a kernel");
    if (kernel.count != 1) throw InputError(fmt::format("a kernel is one image, not {}", kernel.count));
    const Shape given = kernel.shape;
    const Anchor origin = options.anchor.value_or(Anchor{given.width / 2, given.height / 2});
    if (origin.x < 0 || origin.x >= given.width || origin.y < 0 || origin.y >= given.height)
        throw InputError(fmt::format("the anchor {} {} is outside the kernel of {} pixels; it counts from 0", origin.x,
                                     origin.y, to_string(given)));

    Placement across(given.width, origin.x, image.width, options);
    Placement down(given.height, origin.y, image.height, options);
    across.cover(kernel.data, 1, down, given.width);
    down.cover(kernel.data, given.width, across, 1);
    shape = {across.length(), down.length()};
    anchor = {-across.least, -down.least};

    if (across.folds || down.folds) {
        require_finite(kernel.data, given, "the kernel");
        const std::vector<double> sums = folded_values(kernel.data, across, down);
        values.assign(sums.begin(), sums.end());
        add_up(sums, *this);
        return;
    }
    // The usual case, which a call with a new kernel waits for: a rectangle of the kernel, perhaps turned round.
    const int left = options.correlate ? origin.x + across.least : origin.x - across.greatest;
    values.reserve(shape.pixels());
    for (int y = down.least; y <= down.greatest; ++y) {
        const std::span row(kernel.data + ptrdiff_t{origin.y + (options.correlate ? y : -y)} * given.width + left,
                            shape.width);
        if (options.correlate)
            values.insert(values.end(), row.begin(), row.end());
        else
            values.insert(values.end(), row.rbegin(), row.rend());
    }
    add_up(values, *this);
    if (!std::isfinite(sum_of_magnitudes)) require_finite(kernel.data, given, "the kernel");
}

}  // namespace corral::convolution
