#include "convolution/non_finite.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace corral::convolution {

NonFinitePixel::NonFinitePixel(const std::string& image_name, Place place)
    : InputError(fmt::format("{}: the pixel at x = {}, y = {} (counted from 0) is {}", image_name, place.x, place.y,
                             std::isnan(place.value) ? "NaN" : "infinite")),
      place_(place) {}

void require_finite(const float* image, Shape shape, const std::string& name, size_t index) {
    const float* end = image + shape.pixels();
    const float* found = std::find_if(image, end, [](float value) { return !std::isfinite(value); });
    if (found == end) return;
    const ptrdiff_t at = found - image;
    throw NonFinitePixel(name, {index, static_cast<int>(at % shape.width), static_cast<int>(at / shape.width), *found});
}

}  // namespace corral::convolution
