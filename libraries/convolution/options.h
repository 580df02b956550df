#pragma once

#include <optional>

#include "backend/convolution/filtering.h"

namespace corral::convolution {

enum class Method { automatic, direct, fft };

/// A pixel of the kernel, counted from 0.
struct Anchor {
    int x = 0;
    int y = 0;
};

/// result(x, y) = the sum of kernel(j, i) image(x + anchor.x - j, y + anchor.y - i).
struct Options {
    Border border = Border::clamp;
    /// The kernel's centre if there is none.
    std::optional<Anchor> anchor = std::nullopt;
    /// Sums kernel(j, i) image(x - anchor.x + j, y - anchor.y + i) instead.
    bool correlate = false;
    Method method = Method::automatic;
};

}  // namespace corral::convolution
