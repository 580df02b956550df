#pragma once

#include <cmath>
#include <cstdint>

#include "core/image_view.h"

namespace corral::convolution {

/// What lies beyond an image whose first pixels are a b c.
enum class Border {
    clamp,   ///< a a | a b c
    zero,    ///< 0 0 | a b c
    mirror,  ///< c b | a b c
    wrap,    ///< y z | a b c
};

/// One axis of a padded image. The border is right up to size - 1 pixels beyond each end, which is as far as taps go.
class PaddedAxis {
public:
    PaddedAxis(int size, int margin, Border border) : size_(size), margin_(margin) {
        if (border == Border::clamp) slope_ = 0, above_ = size - 1;
        if (border == Border::mirror) slope_ = -1, above_ = 2 * (size - 1);
        if (border == Border::wrap) below_ = size, above_ = -size;
    }

    /// The position of pixel 0.
    HOST_DEVICE int margin() const { return margin_; }

    /// The pixel that supplies a position; -1 where the padding is zero.
    HOST_DEVICE int pixel(int position) const {
        const int index = position - margin_;
        if (contains(index)) return index;
        const int folded = (index < 0 ? below_ : above_) + slope_ * index;
        return contains(folded) ? folded : -1;
    }

private:
    HOST_DEVICE bool contains(int index) const { return static_cast<unsigned>(index) < static_cast<unsigned>(size_); }

    int size_;
    int margin_;
    int slope_ = 1;
    int below_ = 0;
    int above_ = 0;
};

/// result(x, y) = the sum of taps(j, i) padded(x + j, y + i). Every algorithm computes this.
struct Filtering {
    ImagesView<const float> images;
    ImagesView<float> result;
    PaddedAxis across;
    PaddedAxis down;
    /// If not null, the filter takes level_of() off each image, and puts it back times `gain`. It may keep them here.
    float* levels = nullptr;
    float gain = 0;
    /// Set to 1 if a result is not finite.
    int* spoiled = nullptr;

    HOST_DEVICE float level(size_t image) const { return levels == nullptr ? 0 : levels[image]; }

    /// The pixels that supply a padded row; null if it is zero.
    HOST_DEVICE const float* row(size_t image, int y) const {
        const int line = down.pixel(y);
        return line < 0 ? nullptr : images.image(image) + static_cast<size_t>(line) * images.shape.width;
    }

    HOST_DEVICE float padded(const float* row, int x, float level) const {
        const int column = across.pixel(x);
        return (row == nullptr || column < 0 ? level : row[column]) - level;
    }

    HOST_DEVICE float* result_row(size_t image, int y) const {
        return result.image(image) + static_cast<size_t>(y) * result.shape.width;
    }
};

/// A pixel value near the image's mean if that mean exceeds the spread, else 0. Rounding errors grow with the pixels'
/// size, so a kernel that cancels a large offset would leave little else. Being a pixel, it keeps integers exact.
/// `Threads` call it together, and `reduce(value, combine)` gives each of them the combination of all their values.
template <unsigned Threads, typename Reduce>
HOST_DEVICE float level_of(const float* image, size_t pixels, unsigned thread, Reduce reduce) {
    constexpr unsigned count = 64;
    constexpr uint32_t golden_ratio = 0x9e3779b9;  // of 2^32: spreads the samples without following any grid
    float samples[count / Threads];
    float mean = 0;
    for (unsigned i = 0; i < count / Threads; ++i) {
        const uint32_t fraction = (i * Threads + thread) * golden_ratio;
        samples[i] = image[(fraction * pixels) >> 32];
        mean += samples[i] / count;
    }
    const auto add = [](float a, float b) { return a + b; };
    mean = reduce(mean, add);
    const auto nearer = [mean](float a, float b) {
        const float low = std::fmin(a, b);
        const float high = std::fmax(a, b);
        return mean - low <= high - mean ? low : high;
    };
    float nearest = samples[0];
    float variance = 0;
    for (const float sample : samples) {
        variance += (sample - mean) * (sample - mean) / count;
        nearest = nearer(nearest, sample);
    }
    nearest = reduce(nearest, nearer);
    return mean * mean > reduce(variance, add) ? nearest : 0;
}

}  // namespace corral::convolution
