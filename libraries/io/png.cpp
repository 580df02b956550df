#include <fmt/core.h>
#include <png.h>

#include <vector>

#include "core/error.h"
#include "io/picture.h"
#include "io/stack_layout.h"

namespace corral::io {
namespace {

/// One pass through a file.
class PngReader {
public:
    explicit PngReader(const std::string& path) : file_(File::open(path)) {
        library_.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, fail, [](png_structp, png_const_charp) {});
        library_.info = png_create_info_struct(library_.png);
        if (library_.info == nullptr) throw std::bad_alloc();
        png_set_read_fn(library_.png, this, fetch);
        png_read_info(library_.png, library_.info);
    }

    Shape shape() const {
        return checked_layout(png_get_image_width(library_.png, library_.info),
                              png_get_image_height(library_.png, library_.info), 1, file_.name())
            .shape;
    }

    Picture decode() const {
        const auto& [png, info] = library_;
        png_set_expand(png);
        png_set_strip_alpha(png);
        png_set_swap(png);
        const int passes = png_set_interlace_handling(png);
        png_read_update_info(png, info);
        const int channels = png_get_channels(png, info);
        Picture picture(shape(), png_get_bit_depth(png, info) == 16 ? PixelType::uint16 : PixelType::uint8, channels);
        for (int pass = 0; pass < passes; ++pass)
            for (int y = 0; y < picture.shape.height; ++y)
                png_read_row(png, reinterpret_cast<png_bytep>(picture.row(y)), nullptr);
        return to_grey(std::move(picture), channels);
    }

private:
    struct Library {
        png_structp png = nullptr;
        png_infop info = nullptr;
        ~Library() { png_destroy_read_struct(&png, &info, nullptr); }
    };

    [[noreturn]] static void fail(png_structp png, png_const_charp reason) {
        const auto& reader = *static_cast<const PngReader*>(png_get_error_ptr(png));
        throw InputError(fmt::format("{}: cannot be read as PNG: {}", reader.file_.name(), reason));
    }

    static void fetch(png_structp png, png_bytep data, size_t bytes) {
        auto& reader = *static_cast<PngReader*>(png_get_io_ptr(png));
        reader.file_.read(reader.offset_, data, bytes);
        reader.offset_ += bytes;
    }

    File file_;
    uint64_t offset_ = 0;
    Library library_;
};

class PngStack final : public PictureStack {
public:
    explicit PngStack(const std::string& path) : PictureStack(path), shape_(PngReader(path).shape()) {}

    size_t size() const override { return 1; }
    Shape shape() const override { return shape_; }

    Picture decode(size_t /*index*/) const override {
        const PngReader reader(path());
        if (reader.shape() != shape_) throw InputError(fmt::format("{}: changed while it was being read", path()));
        return reader.decode();
    }

private:
    Shape shape_;
};

}  // namespace

std::unique_ptr<PictureStack> open_png(const std::string& path) { return std::make_unique<PngStack>(path); }

std::string encode_png(Shape shape, std::span<const uint8_t> pixels) {
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.width = shape.width;
    image.height = shape.height;
    image.format = pixels.size() == shape.pixels() ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB;
    image.flags = PNG_IMAGE_FLAG_FAST;
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    std::string encoded(size, '\0');
    if (png_image_write_to_memory(&image, encoded.data(), &size, 0, pixels.data(), 0, nullptr) == 0)
        throw InputError(fmt::format("an image of {} cannot be written as PNG: {}", to_string(shape), image.message));
    encoded.resize(size);
    return encoded;
}

void write_png(OutputFile& output, Shape shape, std::span<const uint8_t> pixels) {
    const std::string encoded = encode_png(shape, pixels);
    output.file().write(0, encoded.data(), encoded.size());
}

}  // namespace corral::io
