#include <fmt/core.h>

#include <cmath>

#include "core/error.h"
#include "io/stack_layout.h"

namespace corral::io {
namespace {

// Positions of the header's four-byte words.
enum Word : size_t {
    nx = 0,
    ny = 1,
    nz = 2,
    mode = 3,
    grid = 7,
    cell = 10,
    cell_angles = 13,
    axes = 16,
    minimum = 19,
    maximum = 20,
    mean = 21,
    extended_bytes = 23,
    version = 27,
    mark = 52,
    machine_stamp = 53,
    deviation = 54,
};

PixelType pixel_type(int32_t number, const std::string& file) {
    switch (number) {
        case 0:
            return PixelType::int8;
        case 1:
            return PixelType::int16;
        case 2:
            return PixelType::float32;
        case 6:
            return PixelType::uint16;
        case 12:
            return PixelType::float16;
        case 101:
            return PixelType::uint4;
        case 3:
        case 4:
            throw InputError(fmt::format("{}: holds complex numbers (MRC mode {}), not images", file, number));
        default:
            throw InputError(fmt::format("{}: is not an MRC file of real images: its mode would be {}", file, number));
    }
}

}  // namespace

StackLayout parse_mrc_header(Header header, const std::string& file) {
    // The machine stamp is often wrong, but a mode and a width always fit in 16 bits.
    const auto is_small = [&](Word word) { return load<uint32_t>(header.data(), word, true) <= 0xffff; };
    const bool big_endian = is_small(mode) && is_small(nx);
    const auto integer = [&](size_t word) { return load<int32_t>(header.data(), word, big_endian); };

    const PixelType type = pixel_type(integer(mode), file);
    StackLayout layout = checked_layout(integer(nx), integer(ny), integer(nz), file);
    layout.type = type;
    layout.big_endian = big_endian;
    if (integer(extended_bytes) < 0) throw InputError(fmt::format("{}: its extended header has a negative size", file));
    layout.offset = header_bytes + integer(extended_bytes);

    // Programs disagree about both of these, so that any reading could be the wrong one.
    if (type == PixelType::uint4 && layout.shape.width % 2 != 0)
        throw InputError(fmt::format("{}: 4-bit images of odd width are not supported", file));
    const std::array order{integer(axes), integer(axes + 1), integer(axes + 2)};
    const std::array usual{1, 2, 3};
    if (order != usual && std::is_permutation(order.begin(), order.end(), usual.begin()))
        throw InputError(fmt::format("{}: its axes are in the order {} {} {}; save it with the order 1 2 3", file,
                                     order[0], order[1], order[2]));

    // Writers that do not know the pixel size leave 0 or 1.
    const double pixel =
        integer(grid) > 0 ? load<float>(header.data(), cell, big_endian) / static_cast<double>(integer(grid)) : 0;
    if (std::isfinite(pixel) && pixel > 0 && pixel != 1) layout.pixel_angstrom = pixel;
    return layout;
}

std::vector<float> mrc_header(Shape shape, size_t count, double pixel_angstrom, const PixelStatistics& statistics) {
    std::vector<float> header(header_bytes / sizeof(float));
    const auto set_integer = [&](size_t word, int32_t value) { std::memcpy(&header[word], &value, sizeof value); };
    const std::array sides{shape.width, shape.height, 1};
    for (int axis = 0; axis < 3; ++axis) {
        set_integer(nx + axis, sides[axis]);
        set_integer(grid + axis, sides[axis]);
        set_integer(axes + axis, axis + 1);
        header[cell + axis] = static_cast<float>(sides[axis] * pixel_angstrom);
        header[cell_angles + axis] = 90;
    }
    set_integer(nz, static_cast<int32_t>(count));
    set_integer(mode, 2);
    set_integer(version, 20140);
    set_integer(mark, 0x2050414d);  // "MAP "
    set_integer(machine_stamp, 0x4444);
    header[minimum] = statistics.minimum;
    header[maximum] = statistics.maximum;
    header[mean] = statistics.mean;
    header[deviation] = statistics.deviation;
    return header;
}

}  // namespace corral::io
