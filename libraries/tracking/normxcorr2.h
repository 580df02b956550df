#pragma once

#include <vector>

#include "backend/backend.h"
#include "tracking/frame.h"

namespace corral::tracking {

struct Surface {
    Shape shape;
    std::vector<double> values;  ///< row after row, whatever the layouts of the inputs

    /// The cell that puts the template's last pixel on pixel (x, y) of the image, counted from 0.
    double at(int x, int y) const { return values[static_cast<size_t>(y) * shape.width + x]; }
};

/// MATLAB's normxcorr2, in double precision: the correlation at every position where the template touches the image.
/// Beyond the image lie zeros, or its least value if that is negative; over a flat area the result is 0. Both inputs
/// are in host memory. Throws InputError for a template that is constant or larger than the image, and for NaN or Inf.
Surface normxcorr2(Backend& backend, const Frame& pattern, const Frame& image);

}  // namespace corral::tracking
