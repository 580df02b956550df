#pragma once

#include <cstdint>
#include <variant>

#include "core/image_view.h"

namespace corral::tracking {

enum class Layout {
    row_major,     ///< pixel (x, y) is at y * width + x
    column_major,  ///< at x * height + y, as in MATLAB and Fortran
};

/// A grey image in memory that someone else owns.
struct Frame {
    std::variant<const uint8_t*, const uint16_t*, const float*> pixels;
    Shape shape;
    Layout layout = Layout::row_major;

    size_t column_step() const { return layout == Layout::row_major ? 1 : shape.height; }
    size_t row_step() const { return layout == Layout::row_major ? shape.width : 1; }
};

}  // namespace corral::tracking
