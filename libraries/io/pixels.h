#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstring>

namespace corral::io {

static_assert(std::endian::native == std::endian::little, "the file formats are written for little-endian hosts");

enum class PixelType { uint4, int8, uint8, int16, uint16, int32, uint32, int64, float16, float32, float64 };

/// How many bytes that many pixels take in a file.
size_t stored_bytes(PixelType type, size_t pixels);

void decode_pixels(const std::byte* stored, PixelType type, bool big_endian, size_t count, float* pixels);

/// The value at position `index` of an array of T in a file's byte order.
template <typename T>
T load(const std::byte* stored, size_t index, bool big_endian) {
    std::array<std::byte, sizeof(T)> bytes;
    std::memcpy(bytes.data(), stored + index * sizeof(T), sizeof(T));
    if (big_endian) std::reverse(bytes.begin(), bytes.end());
    return std::bit_cast<T>(bytes);
}

}  // namespace corral::io
