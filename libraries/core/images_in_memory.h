#pragma once

#include <algorithm>
#include <vector>

#include "core/image_source.h"

namespace corral {

/// Images that are held in host memory; they start as zeros.
class ImagesInMemory final : public ImageSource {
public:
    ImagesInMemory(Shape shape, size_t count) : shape_(shape), pixels_(count * shape.pixels()) {}
    explicit ImagesInMemory(ImagesView<const float> images)
        : shape_(images.shape), pixels_(images.data, images.data + images.size()) {}

    ImagesView<float> view() { return {pixels_.data(), shape_, size()}; }
    ImagesView<const float> view() const { return {pixels_.data(), shape_, size()}; }

    size_t size() const override { return pixels_.size() / shape_.pixels(); }
    Shape shape() const override { return shape_; }
    std::string name(size_t index) const override { return "image " + std::to_string(index + 1); }
    void read(size_t first, ImagesView<float> images) const override {
        std::copy_n(view().image(first), images.size(), images.data);
    }
    void read_lines(size_t index, int y, int lines, float* pixels) const override {
        std::copy_n(view().image(index) + static_cast<size_t>(y) * shape_.width, Shape{shape_.width, lines}.pixels(),
                    pixels);
    }

private:
    Shape shape_;
    std::vector<float> pixels_;
};

}  // namespace corral
