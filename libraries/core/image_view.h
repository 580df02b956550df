#pragma once

#include <cstddef>
#include <string>
#include <type_traits>

#include "core/host_device.h"

namespace corral {

/// The size of an image in pixels. Its centre is the pixel (width / 2, height / 2), rounded down.
struct Shape {
    int width = 0;
    int height = 0;

    HOST_DEVICE constexpr size_t pixels() const { return static_cast<size_t>(width) * height; }
    bool operator==(const Shape&) const = default;
};

inline std::string to_string(Shape shape) { return std::to_string(shape.width) + " x " + std::to_string(shape.height); }

/// Images that lie one after another, x fastest, in memory that someone else owns.
template <typename T>
struct ImagesView {
    T* data = nullptr;
    Shape shape;
    size_t count = 1;

    HOST_DEVICE size_t size() const { return count * shape.pixels(); }
    HOST_DEVICE T* image(size_t index) const { return data + index * shape.pixels(); }
    HOST_DEVICE ImagesView slice(size_t first, size_t length) const { return {image(first), shape, length}; }

    template <typename U, typename = std::enable_if_t<std::is_same_v<U, const T>>>
    HOST_DEVICE operator ImagesView<U>() const {
        return {data, shape, count};
    }
};

}  // namespace corral
