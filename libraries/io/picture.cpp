#include "io/picture.h"

#include <vector>

namespace corral::io {

Picture::Picture(Shape shape, PixelType type, int channels)
    : shape(shape),
      type(type),
      channels(channels),
      pixels(std::make_unique_for_overwrite<std::byte[]>(row_bytes() * shape.height)) {}

Picture to_grey(Picture picture, int colours) {
    if (picture.channels == 1) return picture;
    Picture grey(picture.shape, PixelType::float32);
    std::vector<float> samples(static_cast<size_t>(picture.shape.width) * picture.channels);
    for (int y = 0; y < picture.shape.height; ++y) {
        decode_pixels(picture.row(y), picture.type, false, samples.size(), samples.data());
        auto* mean = reinterpret_cast<float*>(grey.row(y));
        for (const float* pixel = samples.data(); pixel != samples.data() + samples.size(); pixel += picture.channels)
            *mean++ = colours == 1 ? pixel[0] : (pixel[0] + pixel[1] + pixel[2]) / 3;
    }
    return grey;
}

void PictureStack::read(size_t first, ImagesView<float> images) const {
    for (size_t i = 0; i < images.count; ++i) {
        const Picture picture = decode(first + i);
        decode_pixels(picture.row(0), picture.type, false, images.shape.pixels(), images.image(i));
    }
}

void PictureStack::read_lines(size_t index, int y, int lines, float* pixels) const {
    const Picture picture = decode(index);
    decode_pixels(picture.row(y), picture.type, false, Shape{picture.shape.width, lines}.pixels(), pixels);
}

}  // namespace corral::io
