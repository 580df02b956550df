#include <fmt/core.h>

#include <cmath>

#include "core/error.h"
#include "io/stack_layout.h"

namespace corral::io {
namespace {

// Positions of the header's words, which are all floats.
enum Word : size_t {
    nz = 0,
    ny = 1,
    records = 2,
    kind = 4,
    nx = 11,
    header_records = 12,
    scale = 20,
    header_size = 21,
    record_size = 22,
    stack_flag = 23,
    in_use = 24,
    image_count = 25,
    image_number = 26,
};

bool is_plausible(Header header, bool big_endian) {
    const auto word = [&](Word at) { return load<float>(header.data(), at, big_endian); };
    const auto is_count = [&](Word at) {
        return word(at) >= 1 && word(at) < 0x1p24F && word(at) == std::floor(word(at));
    };
    return is_count(nz) && is_count(header_records) && is_count(header_size) &&
           word(header_size) == word(header_records) * word(record_size);
}

}  // namespace

StackLayout parse_spider_header(Header header, const std::string& file) {
    const bool big_endian = !is_plausible(header, false);
    if (!is_plausible(header, big_endian))
        throw InputError(fmt::format(
            "{}: is not a Spider file; for another format, use its extension or add :mrcs or :h5 to the name", file));
    const auto word = [&](Word at) { return load<float>(header.data(), at, big_endian); };
    if (word(nz) > 1) throw InputError(fmt::format("{}: holds a volume, not images", file));
    if (word(kind) < 0) throw InputError(fmt::format("{}: holds a Fourier transform, not images", file));
    if (word(stack_flag) < 0) throw InputError(fmt::format("{}: indexed Spider stacks are not supported", file));

    const bool is_stack = word(stack_flag) > 0;
    StackLayout layout = checked_layout(word(nx), word(ny), is_stack ? word(image_count) : 1, file);
    layout.big_endian = big_endian;
    const auto size = static_cast<uint64_t>(word(header_size));
    layout.gap = is_stack ? size : 0;
    layout.offset = size + layout.gap;
    return layout;
}

std::vector<float> spider_header(Shape shape, size_t count, size_t number) {
    const size_t record = shape.width * sizeof(float);
    const size_t own_records = divide_rounding_up(header_bytes, record);
    std::vector<float> header(own_records * shape.width);
    const auto set = [&](Word at, size_t value) { header[at] = static_cast<float>(value); };
    set(nx, shape.width);
    set(ny, shape.height);
    set(nz, 1);
    set(kind, 1);
    set(scale, 1);
    set(records, own_records + shape.height);
    set(header_records, own_records);
    set(record_size, record);
    set(header_size, own_records * record);
    set(stack_flag, number == 0 ? 2 : 0);
    set(in_use, 1);
    set(image_count, count);
    set(image_number, number);
    return header;
}

}  // namespace corral::io
