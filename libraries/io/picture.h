#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "io/outputs.h"
#include "io/pixels.h"
#include "io/stack.h"

namespace corral::io {

/// Decoded pixels at the depth that the file has: row after row, with the channels of a pixel side by side.
struct Picture {
    /// Leaves the pixels uninitialised.
    Picture(Shape shape, PixelType type, int channels = 1);

    size_t row_bytes() const { return stored_bytes(type, static_cast<size_t>(shape.width) * channels); }
    std::byte* row(size_t y) const { return pixels.get() + y * row_bytes(); }

    Shape shape;
    PixelType type;
    int channels;
    std::unique_ptr<std::byte[]> pixels;
};

/// The mean of the first `colours` channels, 1 or 3; any others, such as opacity, are dropped.
Picture to_grey(Picture picture, int colours);

/// A file whose images can only be decoded whole.
class PictureStack : public Stack {
public:
    using Stack::Stack;

    /// In one channel. Colour becomes the mean of red, green and blue.
    virtual Picture decode(size_t index) const = 0;

    void read(size_t first, ImagesView<float> images) const final;
    void read_lines(size_t index, int y, int lines, float* pixels) const final;
};

/// Each page is an image; thumbnails are left out.
std::unique_ptr<PictureStack> open_tiff(const std::string& path);
std::unique_ptr<PictureStack> open_png(const std::string& path);

/// `pixels` has 8 bits for each channel: grey, or red, green and blue side by side.
std::string encode_png(Shape shape, std::span<const uint8_t> pixels);
void write_png(OutputFile& output, Shape shape, std::span<const uint8_t> pixels);

}  // namespace corral::io
