#pragma once

#include "backend/backend.h"
#include "backend/convolution/kernels.h"

namespace corral::convolution {

/// Pads each image to `padded`, whose width is even, and filters it with one transform of the backend's FFT library
/// each way.
std::unique_ptr<Filter> whole_image_filter(Backend& backend, Shape taps, Shape padded, bool packed);

}  // namespace corral::convolution
