#pragma once

#include <vector>

#include "convolution/options.h"

namespace corral::convolution {

/// The longest side of an image or a kernel.
inline constexpr int longest_side = 65536;

/// A kernel in the form that filters take: a correlation, without margins of zeros, and with the parts that reach
/// further than the image is long folded onto those that read the same pixels.
struct Taps {
    std::vector<float> values;
    Shape shape;
    Anchor anchor;
    Border border = Border::clamp;
    double sum = 0;
    double sum_of_magnitudes = 0;

    /// `kernel` is one image in host memory. Throws InputError if it, or its anchor, is unusable.
    Taps(ImagesView<const float> kernel, Shape image, const Options& options);
};

}  // namespace corral::convolution
