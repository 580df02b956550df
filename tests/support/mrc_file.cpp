#include "tests/support/mrc_file.h"

#include <bit>
#include <cstdint>

namespace corral::testing {
namespace {

void append(std::string& bytes, uint32_t value, int size, bool big_endian) {
    for (int i = 0; i < size; ++i) bytes += static_cast<char>(value >> 8 * (big_endian ? size - 1 - i : i));
}

uint32_t half_bits(uint32_t single) {
    const uint32_t exponent = single >> 23 & 0xff;
    if (exponent <= 112) return 0;
    return (single >> 16 & 0x8000) | (exponent - 112) << 10 | (single >> 13 & 0x3ff);
}

}  // namespace

std::string MrcFile::header(Shape shape, int count) const {
    std::string bytes;
    for (const int word : {shape.width, shape.height, count, mode}) append(bytes, word, 4, big_endian);
    bytes.resize(size_t{23} * 4);
    append(bytes, extended_bytes, 4, big_endian);
    bytes.resize(1024);
    return bytes + std::string(extended_bytes, 'x');
}

std::string MrcFile::pixels(ImagesView<const float> images) const {
    std::string bytes;
    for (size_t i = 0; i < images.size(); ++i) {
        const auto bits = std::bit_cast<uint32_t>(images.data[i]);
        if (mode == 2 || mode == 12) {
            append(bytes, mode == 2 ? bits : half_bits(bits), mode == 2 ? 4 : 2, big_endian);
            continue;
        }
        const auto whole = static_cast<int32_t>(images.data[i]);
        if (mode == 101 && i % 2 == 1)
            bytes.back() = static_cast<char>(bytes.back() | whole << 4);
        else
            append(bytes, whole, mode == 0 || mode == 101 ? 1 : 2, big_endian);
    }
    return bytes;
}

}  // namespace corral::testing
