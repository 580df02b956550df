#pragma once

#include <string>

#include "core/image_view.h"

namespace corral {

/// Images of one size, wherever they are stored. Several threads may read at once.
class ImageSource {
public:
    ImageSource() = default;
    ImageSource(const ImageSource&) = delete;
    ImageSource& operator=(const ImageSource&) = delete;
    virtual ~ImageSource() = default;

    virtual size_t size() const = 0;
    virtual Shape shape() const = 0;
    /// As the user wrote it, such as "000012@particles.mrcs".
    virtual std::string name(size_t index) const = 0;
    /// Fills `images` with those from `first` on, using the calling thread alone.
    virtual void read(size_t first, ImagesView<float> images) const = 0;
    /// Some lines of one image, without reading the rest of it where the format allows.
    virtual void read_lines(size_t index, int y, int lines, float* pixels) const = 0;
    void read_line(size_t index, int y, float* pixels) const { read_lines(index, y, 1, pixels); }
};

}  // namespace corral
