#pragma once

#include <string>

#include "core/error.h"
#include "core/image_view.h"

namespace corral::convolution {

/// A pixel is NaN or infinite. A transform would spread it over the image, so every method refuses it.
class NonFinitePixel : public InputError {
public:
    struct Place {
        size_t image;
        int x;
        int y;
        float value;
    };

    NonFinitePixel(const std::string& image_name, Place place);
    Place place() const { return place_; }

private:
    Place place_;
};

/// Throws NonFinitePixel for the first such pixel of an image in host memory, which is number `index` of its stack.
void require_finite(const float* image, Shape shape, const std::string& name, size_t index = 0);

}  // namespace corral::convolution
