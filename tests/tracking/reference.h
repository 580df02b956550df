#pragma once

#include <vector>

#include "tracking/frame.h"
#include "tracking/normxcorr2.h"
#include "tracking/tracker.h"

// MATLAB's functions from their definitions, slowly, with nothing shared with the library.

namespace corral::testing {

struct Image {
    Shape shape;
    std::vector<float> pixels;

    float& at(int x, int y) { return pixels[static_cast<size_t>(y) * shape.width + x]; }
    float at(int x, int y) const { return pixels[static_cast<size_t>(y) * shape.width + x]; }
    operator tracking::Frame() const { return {pixels.data(), shape}; }
    Image cut(int left, int top, Shape size) const;
    Image transposed() const;
};

/// Whole numbers from 0 to `levels` - 1.
Image random_image(Shape shape, int levels, uint64_t seed);

tracking::Surface reference_normxcorr2(const Image& pattern, const Image& image);
/// Any rejection has the status low_correlation.
tracking::Track reference_cpcorr(tracking::Point start, tracking::Point origin, const Image& moving, const Image& fixed,
                                 int half, int precision);

}  // namespace corral::testing
