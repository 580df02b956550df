#pragma once

#include <cmath>

#include "backend/image_operations.h"

// What the backends implement for image_operations.h, and the arithmetic that they share.

namespace corral {

/// Coordinates are clamped to this, NaN too, so that no transform leads outside the image's memory.
inline constexpr float farthest_coordinate = 1 << 24;

HOST_DEVICE inline float clamp_coordinate(float value) {
    if (!(value > -farthest_coordinate)) return -farthest_coordinate;
    return value < farthest_coordinate ? value : farthest_coordinate;
}

HOST_DEVICE inline int floor_to_int(float value) {
#ifdef __CUDA_ARCH__
    return __float2int_rd(value);
#else  // Without SSE4.1, floor is a library call.
    const int truncated = static_cast<int>(value);
    return truncated - (value < static_cast<float>(truncated) ? 1 : 0);
#endif
}

/// Where an axis keeps the value of position `index`; -1 if it is zero.
HOST_DEVICE inline int index_within(int index, int size, Edges edges) {
    if (static_cast<unsigned>(index) < static_cast<unsigned>(size)) return index;
    if (edges == Edges::zero) return -1;
    const int period = 2 * size - 1;
    if (index <= -period || index >= period) index %= period;
    if (index < 0) index += period;
    return index < size ? index : period - index;
}

/// Interpolates between the values `pixel(x, y)`. A flat image stays exactly flat.
template <typename Pixel>
HOST_DEVICE float bilinear(Position at, Pixel pixel) {
    const int x = floor_to_int(at.x);
    const int y = floor_to_int(at.y);
    const float across = at.x - static_cast<float>(x);
    const auto along_row = [&](int row) {
        const float left = pixel(x, row);
        return left + across * (pixel(x + 1, row) - left);
    };
    const float top = along_row(y);
    return top + (at.y - static_cast<float>(y)) * (along_row(y + 1) - top);
}

HOST_DEVICE inline float sample_image(const float* image, Shape shape, Edges edges, Position at) {
    const ptrdiff_t width = shape.width;
    if (at.x >= 0 && at.y >= 0 && at.x < static_cast<float>(shape.width - 1) &&
        at.y < static_cast<float>(shape.height - 1))
        return bilinear(at, [&](int x, int y) { return image[y * width + x]; });
    return bilinear({clamp_coordinate(at.x), clamp_coordinate(at.y)}, [&](int x, int y) {
        const int column = index_within(x, shape.width, edges);
        const int row = index_within(y, shape.height, edges);
        return column < 0 || row < 0 ? 0.0F : image[row * width + column];
    });
}

/// The points at which one column of a resampled image reads its source.
struct SampledLine {
    Position origin;
    Position step;
    int origin_row = 0;

    HOST_DEVICE Position at(int row) const {
        const auto steps = static_cast<float>(row - origin_row);
        return {origin.x + steps * step.x, origin.y + steps * step.y};
    }
};

/// An affine or a polar resampling: in both, each column of the result follows a straight line.
struct Resampling {
    ImagesView<const float> source;
    ImagesView<float> result;
    float* squares = nullptr;
    Edges edges = Edges::mirrored;
    const Transform* transforms = nullptr;  ///< null for none
    const float* weights = nullptr;         ///< one for each pixel of a result, or null
    bool polar = false;
    /// A polar axis is reversed end for end, and a Cartesian one about its centre.
    bool reverse_x = false;
    bool reverse_y = false;

    HOST_DEVICE int origin_row() const {
        if (polar) return reverse_y ? result.shape.height - 1 : 0;
        return result.shape.height / 2;
    }

    HOST_DEVICE SampledLine line(size_t image, int column) const {
        const int width = result.shape.width;
        SampledLine line{.origin = {}, .step = {0, 1}, .origin_row = origin_row()};
        if (polar) {
            const int angle = reverse_x ? width - 1 - column : column;
            line.step = unit_vector(static_cast<float>(angle) / static_cast<float>(width));
        } else {
            const int from_centre = column - width / 2;
            line.origin.x = static_cast<float>(reverse_x ? -from_centre : from_centre);
        }
        if (reverse_y) line.step = {-line.step.x, -line.step.y};
        if (transforms != nullptr) {
            const Transform back = transforms[image].inverse();
            line.origin = {back.xx * line.origin.x + back.tx, back.yx * line.origin.x + back.ty};
            line.step = {back.xx * line.step.x + back.xy * line.step.y, back.yx * line.step.x + back.yy * line.step.y};
        }
        line.origin.x += static_cast<float>(source.shape.width >> 1);
        line.origin.y += static_cast<float>(source.shape.height >> 1);
        return line;
    }
};

/// The position in the padded image of pixel 0 of an axis.
HOST_DEVICE inline int padded_origin(int size, int padded_size, Orientation orientation) {
    const int offset = (padded_size - size) / 2;
    if (orientation == Orientation::upright) return offset;
    return offset + (orientation == Orientation::reversed ? size - 1 : size / 2 * 2);
}

struct Padding {
    ImagesView<const float> source;
    const float* mask = nullptr;
    Orientation orientation = Orientation::upright;
    ImagesView<float> result;
    float* squares = nullptr;

    /// The pixel of an axis that lands on `position`; -1 if none does. Without a margin, one wraps around.
    HOST_DEVICE int source_index(int position, int size, int padded_size) const {
        const int origin = padded_origin(size, padded_size, orientation);
        int index = orientation == Orientation::upright ? position - origin : origin - position;
        if (index == padded_size) index = 0;
        return index >= 0 && index < size ? index : -1;
    }
    HOST_DEVICE int source_row(int y) const { return source_index(y, source.shape.height, result.shape.height); }

    /// The value at `x` in the padded row that holds the source's `row`.
    HOST_DEVICE float value(size_t image, int row, int x) const {
        const int column = source_index(x, source.shape.width, result.shape.width);
        if (column < 0) return 0;
        const size_t at = static_cast<size_t>(row) * source.shape.width + column;
        return mask == nullptr ? source.image(image)[at] : source.image(image)[at] * mask[at];
    }
};

class ImageKernels {
public:
    virtual ~ImageKernels() = default;

    virtual void resample(const Resampling& task) = 0;
    virtual void pad(const Padding& task) = 0;
    virtual void magnitude(const std::complex<float>* values, float* magnitudes, size_t count) = 0;
};

}  // namespace corral
