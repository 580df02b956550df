#include "io/picture_writer.h"

#include <fmt/core.h>
#include <png.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/error.h"
#include "io/picture.h"

namespace corral::io {
namespace {

class PngWriter final : public StackWriter {
public:
    PngWriter(OutputFile& output, Shape shape, size_t count) : output_(output), shape_(shape) {
        if (count != 1)
            throw InputError(fmt::format("{}: PNG holds one image, not {}; use .tif or .mrcs", output.name(), count));
        pixels_.reserve(shape.pixels());
    }

    void append(ImagesView<const float> images) override {
        for (const float value : std::span(images.data, images.size())) {
            if (!(value > -0.5F && value < UINT16_MAX + 0.5F))
                throw InputError(fmt::format("{}: PNG holds values from 0 to {}, not {}; use .tif or .mrc",
                                             output_.name(), UINT16_MAX, value));
            pixels_.push_back(static_cast<uint16_t>(std::lrint(value)));
        }
    }

    void finish() override {
        if (std::ranges::max(pixels_) <= UINT8_MAX)
            return write_png(output_, shape_, std::vector<uint8_t>(pixels_.begin(), pixels_.end()));
        png_image image{};
        image.version = PNG_IMAGE_VERSION;
        image.width = shape_.width;
        image.height = shape_.height;
        image.format = PNG_FORMAT_LINEAR_Y;
        if (png_image_write_to_file(&image, output_.temporary_path().c_str(), 0, pixels_.data(), 0, nullptr) == 0)
            throw InputError(fmt::format("{}: cannot write: {}", output_.name(), image.message));
    }

private:
    OutputFile& output_;
    Shape shape_;
    std::vector<uint16_t> pixels_;
};

}  // namespace

std::unique_ptr<StackWriter> create_image_file(OutputFile& output, Shape shape, size_t count, double pixel_angstrom) {
    const auto format = image_format(extension_of(output.name()));
    if (!format)
        throw InputError(fmt::format(
            "{}: this output holds images; end its name in .mrc, .mrcs, .stk, .hdf, .tif or .png", output.name()));
    if (format == ImageFormat::tiff) return create_tiff(output, shape, count);
    if (format == ImageFormat::png) return std::make_unique<PngWriter>(output, shape, count);
    return create_stack(output, shape, count, pixel_angstrom);
}

}  // namespace corral::io
