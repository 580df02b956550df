#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/image_view.h"
#include "io/pixels.h"

namespace corral::io {

/// Where the images of an uncompressed file are, and how they are stored.
struct StackLayout {
    Shape shape;
    size_t count = 1;
    PixelType type = PixelType::float32;
    bool big_endian = false;
    uint64_t offset = 0;  ///< of the first pixel
    uint64_t gap = 0;     ///< bytes between one image and the next
    std::optional<double> pixel_angstrom;
    std::vector<uint64_t> scattered;  ///< each image's own offset, if they are not evenly spaced

    uint64_t image_bytes() const { return stored_bytes(type, shape.pixels()); }
    uint64_t offset_of(size_t index) const {
        return scattered.empty() ? offset + index * (image_bytes() + gap) : scattered[index];
    }
};

/// Headers are at least this long, and nothing after it matters to us.
constexpr size_t header_bytes = 1024;
using Header = std::span<const std::byte, header_bytes>;

// These throw InputError, naming `file`, for what is not of their format or is beyond our limits.
StackLayout parse_mrc_header(Header header, const std::string& file);
StackLayout parse_spider_header(Header header, const std::string& file);
/// What follows the # in `f.raw#nx,ny[,nz],offset,type[,r]`.
StackLayout parse_raw_layout(const std::string& layout, const std::string& file);

/// A layout with the sizes that a header claims, once they are known to be sane.
StackLayout checked_layout(double width, double height, double count, const std::string& file);

/// What an MRC header says of its pixels.
struct PixelStatistics {
    float minimum = 0;
    float maximum = 0;
    float mean = 0;
    float deviation = 0;
};

// Headers of float32 stacks.
std::vector<float> mrc_header(Shape shape, size_t count, double pixel_angstrom, const PixelStatistics& statistics);
/// The stack's own header for `number` 0, else that of the image with this number.
std::vector<float> spider_header(Shape shape, size_t count, size_t number);

}  // namespace corral::io
