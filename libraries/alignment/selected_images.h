#pragma once

#include <vector>

#include "core/image_source.h"

namespace corral::alignment {

/// Some of another source's images, in a given order.
class SelectedImages final : public ImageSource {
public:
    SelectedImages(const ImageSource& all, std::vector<size_t> indices) : all_(all), indices_(std::move(indices)) {}

    size_t original_index(size_t index) const { return indices_[index]; }

    size_t size() const override { return indices_.size(); }
    Shape shape() const override { return all_.shape(); }
    std::string name(size_t index) const override { return all_.name(indices_[index]); }
    void read(size_t first, ImagesView<float> images) const override {
        for (size_t i = 0; i < images.count; ++i) all_.read(indices_[first + i], images.slice(i, 1));
    }
    void read_line(size_t index, int y, float* pixels) const override { all_.read_line(indices_[index], y, pixels); }

private:
    const ImageSource& all_;
    std::vector<size_t> indices_;
};

}  // namespace corral::alignment
