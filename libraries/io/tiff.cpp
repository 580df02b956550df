#include <fmt/core.h>
#include <tiffio.h>

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <vector>

#include "core/error.h"
#include "io/picture.h"
#include "io/picture_writer.h"
#include "io/stack_layout.h"

namespace corral::io {
namespace {

thread_local std::string first_error;

void note_error(const char* /*module*/, const char* format, va_list arguments) {
    std::array<char, 256> text{};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    if (first_error.empty()) first_error = text.data();
}

void catch_errors() {
    static std::once_flag quiet;
    std::call_once(quiet, [] {
        TIFFSetErrorHandler(note_error);
        TIFFSetWarningHandler(nullptr);
    });
    first_error.clear();
}

/// An open file, at one of its pages. One thread may use it.
class TiffReader {
public:
    explicit TiffReader(const std::string& path) : path_(path) {
        catch_errors();
        File::open(path);  // names the cause, and refuses what would block, such as a pipe
        tiff_.reset(TIFFOpen(path.c_str(), "rm"));
        check(tiff_ != nullptr);
    }

    uint64_t page() const { return TIFFCurrentDirOffset(tiff()); }
    void go_to(uint64_t offset) { check(offset == page() || TIFFSetSubDirectory(tiff(), offset) != 0); }
    bool next_page() {
        if (TIFFLastDirectory(tiff()) != 0) return false;
        check(TIFFReadDirectory(tiff()) != 0);
        return true;
    }
    bool is_thumbnail() const { return (field<uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0; }
    Shape shape() const {
        return checked_layout(field<uint32_t>(TIFFTAG_IMAGEWIDTH), field<uint32_t>(TIFFTAG_IMAGELENGTH), 1, path_)
            .shape;
    }

    Picture decode() const {
        const int meaning = field<uint16_t>(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
        const int bits = field<uint16_t>(TIFFTAG_BITSPERSAMPLE);
        const int channels = field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL);
        const int colours = meaning == PHOTOMETRIC_RGB ? 3 : 1;
        const bool inverted = meaning == PHOTOMETRIC_MINISWHITE;
        if (bits < 8 || !(inverted || meaning == PHOTOMETRIC_MINISBLACK || meaning == PHOTOMETRIC_RGB))
            return to_grey(render(), 3);
        if (channels < colours || channels > 4) refuse(fmt::format("it has {} channels", channels));

        Picture picture(shape(), sample_type(bits), channels);
        read_pieces(picture);
        if (inverted && field<uint16_t>(TIFFTAG_SAMPLEFORMAT) == SAMPLEFORMAT_UINT)
            for (std::byte& byte : std::span(picture.row(0), picture.row(picture.shape.height))) byte = ~byte;
        return to_grey(std::move(picture), colours);
    }

private:
    TIFF* tiff() const { return tiff_.get(); }

    [[noreturn]] void refuse(const std::string& reason) const {
        throw InputError(fmt::format("{}: cannot be read as TIFF: {}", path_, reason));
    }
    void check(bool success) const {
        if (!success) refuse(first_error.empty() ? "it is truncated or damaged" : first_error);
    }

    template <typename T>
    T field(uint32_t tag, T value = 0) const {
        TIFFGetFieldDefaulted(tiff(), tag, &value);
        return value;
    }

    PixelType sample_type(int bits) const {
        using enum PixelType;
        const int format = field<uint16_t>(TIFFTAG_SAMPLEFORMAT);
        std::vector<PixelType> types;
        if (format == SAMPLEFORMAT_UINT) types = {uint8, uint16, uint32};
        if (format == SAMPLEFORMAT_INT) types = {int8, int16, int32, int64};
        if (format == SAMPLEFORMAT_IEEEFP) types = {float16, float32, float64};
        for (const PixelType type : types)
            if (stored_bytes(type, 8) == static_cast<size_t>(bits)) return type;
        refuse(fmt::format("its samples have {} bits and format {}; save it with 8 or 16 bits, or as floats", bits,
                           format));
    }

    /// For palettes, bitmaps and other colour spaces, none of which has more than 8 bits.
    Picture render() const {
        Picture picture(shape(), PixelType::uint8, 4);
        check(TIFFReadRGBAImageOriented(tiff(), picture.shape.width, picture.shape.height,
                                        reinterpret_cast<uint32_t*>(picture.row(0)),
                                        field<uint16_t>(TIFFTAG_ORIENTATION), 1) != 0);
        return picture;
    }

    /// A strip is a tile as wide as the image. Either holds all channels, or one.
    void read_pieces(const Picture& picture) const {
        const size_t width = picture.shape.width;
        const size_t height = picture.shape.height;
        const bool tiled = TIFFIsTiled(tiff()) != 0;
        const size_t across = tiled ? field<uint32_t>(TIFFTAG_TILEWIDTH) : width;
        const size_t down = field<uint32_t>(tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP);
        const size_t planes = field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE ? picture.channels : 1;
        if (across == 0 || down == 0 || across > 2 * width + 4096) refuse("its strips or tiles have impossible sizes");
        const size_t pixel_bytes = picture.row_bytes() / width;
        const size_t part_bytes = pixel_bytes / planes;
        const auto read = tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
        const bool in_place = !tiled && planes == 1;
        std::vector<std::byte> piece(in_place ? 0 : across * std::min(down, height) * part_bytes);

        uint32_t number = 0;
        for (size_t plane = 0; plane < planes; ++plane)
            for (size_t top = 0; top < height; top += down)
                for (size_t left = 0; left < width; left += across) {
                    const size_t rows = std::min(down, height - top);
                    const auto bytes = static_cast<tmsize_t>(rows * across * part_bytes);
                    check(read(tiff(), number++, in_place ? picture.row(top) : piece.data(), bytes) == bytes);
                    if (in_place) continue;
                    const size_t columns = std::min(across, width - left);
                    const size_t run = planes == 1 ? columns : 1;
                    for (size_t y = 0; y < rows; ++y)
                        for (size_t x = 0; x < columns; x += run)
                            std::memcpy(picture.row(top + y) + (left + x) * pixel_bytes + plane * part_bytes,
                                        &piece[(y * across + x) * part_bytes], run * part_bytes);
                }
    }

    std::string path_;
    std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

class TiffStack final : public PictureStack {
public:
    explicit TiffStack(const std::string& path) : PictureStack(path) {
        TiffReader reader(path);
        shape_ = reader.shape();
        pages_.push_back(reader.page());
        while (reader.next_page()) {
            if (reader.is_thumbnail()) continue;
            check_shape(reader, pages_.size());
            pages_.push_back(reader.page());
        }
    }

    size_t size() const override { return pages_.size(); }
    Shape shape() const override { return shape_; }

    Picture decode(size_t index) const override {
        TiffReader reader(path());
        reader.go_to(pages_[index]);
        check_shape(reader, index);
        return reader.decode();
    }

private:
    void check_shape(const TiffReader& reader, size_t index) const {
        if (reader.shape() != shape_)
            throw InputError(fmt::format("{}: page {} is {}, but the first is {}", path(), index + 1,
                                         to_string(reader.shape()), to_string(shape_)));
    }

    Shape shape_;
    std::vector<uint64_t> pages_;  ///< their offsets in the file
};

class TiffWriter final : public StackWriter {
public:
    TiffWriter(OutputFile& output, Shape shape, size_t count) : name_(output.name()), shape_(shape) {
        constexpr size_t page_bytes = 256;
        const size_t row_bytes = sizeof(float) * shape.width + 8;  // with its share of the table of strips
        const bool needs_big_tiff = count * (page_bytes + row_bytes * shape.height) > UINT32_MAX;
        catch_errors();
        tiff_.reset(TIFFOpen(output.temporary_path().c_str(), needs_big_tiff ? "w8" : "w"));
        if (!tiff_) throw_system_error(name_, "write");
    }

    void append(ImagesView<const float> images) override {
        for (size_t at = 0; at < images.size(); at += shape_.width) {
            if (row_ == 0) describe_page();
            // Without compression, the row is only read.
            check(TIFFWriteScanline(tiff_.get(), const_cast<float*>(images.data + at), row_, 0));
            row_ = (row_ + 1) % shape_.height;
            if (row_ == 0) check(TIFFWriteDirectory(tiff_.get()));
        }
    }

    void finish() override { tiff_.reset(); }

private:
    void check(int status) const {
        if (status != 1) throw_system_error(name_, "write");
    }

    void describe_page() const {
        constexpr int strip_pixels = 1 << 16;
        const std::pair<uint32_t, int> fields[] = {
            {TIFFTAG_IMAGEWIDTH, shape_.width},
            {TIFFTAG_IMAGELENGTH, shape_.height},
            {TIFFTAG_BITSPERSAMPLE, 32},
            {TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP},
            {TIFFTAG_SAMPLESPERPIXEL, 1},
            {TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG},
            {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK},
            {TIFFTAG_ROWSPERSTRIP, std::clamp(strip_pixels / shape_.width, 1, shape_.height)},
        };
        for (const auto& [tag, value] : fields) check(TIFFSetField(tiff_.get(), tag, value));
    }

    std::string name_;
    Shape shape_;
    int row_ = 0;
    std::unique_ptr<TIFF, void (*)(TIFF*)> tiff_{nullptr, TIFFClose};
};

}  // namespace

std::unique_ptr<StackWriter> create_tiff(OutputFile& output, Shape shape, size_t count) {
    return std::make_unique<TiffWriter>(output, shape, count);
}

std::unique_ptr<PictureStack> open_tiff(const std::string& path) { return std::make_unique<TiffStack>(path); }

}  // namespace corral::io
