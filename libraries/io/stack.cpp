#include "io/stack.h"

#include <fmt/core.h>

#include <cassert>

#include "core/error.h"
#include "io/file.h"
#include "io/hdf5_stack.h"
#include "io/open_files.h"
#include "io/picture.h"
#include "io/stack_layout.h"

namespace corral::io {
namespace {

StackLayout read_layout(const File& file, const StackName& name) {
    if (name.format == ImageFormat::raw) return parse_raw_layout(name.detail, name.file);
    const bool is_mrc = name.format == ImageFormat::mrc;
    if (file.size() < header_bytes)
        throw InputError(fmt::format("{}: is too short for {} file: it has {} bytes", name.file,
                                     is_mrc ? "an MRC" : "a Spider", file.size()));
    std::array<std::byte, header_bytes> header;
    file.read(0, header.data(), header.size());
    return is_mrc ? parse_mrc_header(header, name.file) : parse_spider_header(header, name.file);
}

class UncompressedStack final : public Stack {
public:
    UncompressedStack(const std::string& name, const std::function<StackLayout(const File&)>& find_layout)
        : Stack(name), file_([this] { return std::make_shared<File>(File::open(path())); }) {
        const auto file = file_.get<File>();
        layout_ = find_layout(*file);
        const uint64_t needed = layout_.offset_of(layout_.count - 1) + layout_.image_bytes();
        if (file->size() < needed)
            throw InputError(fmt::format("{}: is truncated: {} images of {} pixels need {} bytes, but it has {}",
                                         path(), layout_.count, to_string(layout_.shape), needed, file->size()));
    }

    size_t size() const override { return layout_.count; }
    Shape shape() const override { return layout_.shape; }
    std::optional<double> pixel_angstrom() const override { return layout_.pixel_angstrom; }

    void read(size_t first, ImagesView<float> images) const override {
        assert(images.shape == shape() && first + images.count <= size());
        const auto file = file_.get<File>();
        const size_t run = layout_.gap == 0 && layout_.scattered.empty() ? images.count : 1;
        for (size_t i = 0; i < images.count; i += run)
            read_pixels(*file, layout_.offset_of(first + i), run * shape().pixels(), images.image(i));
    }

    void read_lines(size_t index, int y, int lines, float* pixels) const override {
        const uint64_t offset = layout_.offset_of(index) + y * stored_bytes(layout_.type, shape().width);
        read_pixels(*file_.get<File>(), offset, Shape{shape().width, lines}.pixels(), pixels);
    }

private:
    void read_pixels(const File& file, uint64_t offset, size_t count, float* pixels) const {
        if (layout_.type == PixelType::float32 && !layout_.big_endian)
            return file.read(offset, pixels, count * sizeof(float));
        constexpr size_t piece = 65536;  // pixels; few enough to stay in the cache until they are decoded
        const auto stored =
            std::make_unique_for_overwrite<std::byte[]>(stored_bytes(layout_.type, std::min(piece, count)));
        for (size_t done = 0; done < count; done += piece) {
            const size_t length = std::min(piece, count - done);
            file.read(offset + stored_bytes(layout_.type, done), stored.get(), stored_bytes(layout_.type, length));
            decode_pixels(stored.get(), layout_.type, layout_.big_endian, length, pixels + done);
        }
    }

    KeptOpen file_;
    StackLayout layout_;
};

}  // namespace

std::unique_ptr<Stack> open_stack(const StackName& name) {
    if (name.format == ImageFormat::hdf5) return open_hdf5_stack(name.file, name.detail);
    if (name.format == ImageFormat::tiff) return open_tiff(name.file);
    if (name.format == ImageFormat::png) return open_png(name.file);
    return std::make_unique<UncompressedStack>(name.file, [&](const File& file) { return read_layout(file, name); });
}

std::unique_ptr<Stack> open_uncompressed(const std::string& path, const StackLayout& layout) {
    return std::make_unique<UncompressedStack>(path, [&](const File&) { return layout; });
}

}  // namespace corral::io
