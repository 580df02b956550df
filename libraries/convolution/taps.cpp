#include "convolution/taps.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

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

    Placement(int length, int anchor, int image_length, const Options& options) {
        for (int i = 0; i < length; ++i)
            offsets.push_back(folded(options.correlate ? i - anchor : anchor - i, image_length, options.border));
    }

    void cover(int offset) {
        least = std::min(least, offset);
        greatest = std::max(greatest, offset);
    }
    int length() const { return greatest - least + 1; }
};

}  // namespace

Taps::Taps(ImagesView<const float> kernel, Shape image, const Options& options) : border(options.border) {
    require_usable(image, "images");
    require_usable(kernel.shape, "a kernel");
    if (kernel.count != 1) throw InputError(fmt::format("a kernel is one image, not {}", kernel.count));
    require_finite(kernel.data, kernel.shape, "the kernel");
    const Shape given = kernel.shape;
    const Anchor origin = options.anchor.value_or(Anchor{given.width / 2, given.height / 2});
    if (origin.x < 0 || origin.x >= given.width || origin.y < 0 || origin.y >= given.height)
        throw InputError(fmt::format("the anchor {} {} is outside the kernel of {} pixels; it counts from 0", origin.x,
                                     origin.y, to_string(given)));

    Placement across(given.width, origin.x, image.width, options);
    Placement down(given.height, origin.y, image.height, options);
    const auto for_each_tap = [&](auto visit) {
        const float* value = kernel.data;
        for (const auto& y : down.offsets)
            for (const auto& x : across.offsets) {
                if (x && y && *value != 0) visit(*x, *y, *value);
                ++value;
            }
    };
    for_each_tap([&](int x, int y, float /*value*/) {
        across.cover(x);
        down.cover(y);
    });
    shape = {across.length(), down.length()};
    anchor = {-across.least, -down.least};

    std::vector<double> sums(shape.pixels());
    for_each_tap([&](int x, int y, float value) {
        sums[static_cast<size_t>(y + anchor.y) * shape.width + x + anchor.x] += value;
    });
    values.assign(sums.begin(), sums.end());
    for (const double value : sums) {
        sum += value;
        sum_of_magnitudes += std::abs(value);
    }
}

}  // namespace corral::convolution
