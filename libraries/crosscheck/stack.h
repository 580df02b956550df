#pragma once

#include <array>
#include <complex>
#include <numbers>

#include "backend/buffer.h"
#include "core/image_view.h"
#include "crosscheck/crosscheck.h"

namespace corral::crosscheck {

/// Even, odd, prime and rectangular.
inline constexpr std::array<Shape, 4> shapes{{{32, 32}, {21, 21}, {37, 37}, {70, 25}}};

inline std::complex<double> from_centre(Shape shape, int x, int y) {
    return {static_cast<double>(x - (shape.width >> 1)), static_cast<double>(y - (shape.height >> 1))};
}
inline std::complex<double> polar_point(Shape polar, int angle, int radius) {
    return std::polar(1.0 * radius, 2 * std::numbers::pi * angle / polar.width);
}

/// `value(image, x, y)` for every pixel of a batch.
Values tabulate(Shape shape, size_t count, const std::function<double(size_t, int, int)>& value);

/// Input for trials, in host memory. The exact results use none of the backends' arithmetic.
struct Stack {
    Shape shape;
    std::vector<float> pixels;

    Stack(Shape sides, const Values& values) : shape(sides), pixels(values.begin(), values.end()) {}

    /// Five images: textures of deviation 1, except that the third is flat and the last has `offset` added.
    /// Each is turned by `degrees` and then shifted, so that turning and shifting it back gives the same picture.
    static Stack samples(Shape shape, double offset, double degrees = 0, int shift_x = 0, int shift_y = 0);
    static Stack disc(Shape shape);

    size_t count() const { return pixels.size() / shape.pixels(); }
    /// 0 beyond the edges.
    double at(size_t image, int x, int y) const;
    /// Bilinear, at a position that counts from the centre.
    double sample(size_t image, std::complex<double> position, bool mirrored_edges = true) const;
};

/// Images in a backend's memory.
template <typename T>
struct OnDevice {
    Buffer<T> buffer;
    ImagesView<T> view;

    /// Filled with NaN, so that what an operation fails to write is noticed.
    OnDevice(Backend& backend, Shape shape, size_t count)
        : buffer(backend, std::vector<T>(shape.pixels() * count, NAN)), view{buffer.data(), shape, count} {}
    OnDevice(Backend& backend, const Stack& stack)
        : buffer(backend, stack.pixels), view{buffer.data(), stack.shape, stack.count()} {}

    Values values() const {
        const std::vector<T> host = buffer.download();
        return {host.begin(), host.end()};
    }
};

inline Values joined(Values first, const Values& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

inline Values squared(Values values) {
    for (double& value : values) value *= value;
    return values;
}

}  // namespace corral::crosscheck
