#include "io/pixels.h"

#include <cstdint>

namespace corral::io {
namespace {

// Without branches or subnormal floats, so that the loop around it is vectorised and never stalls.
float from_float16(uint16_t half) {
    constexpr uint32_t exponent_mask = 0x1fU << 23;
    constexpr uint32_t rebias = (127U - 15) << 23;
    const uint32_t shifted = (half & 0x7fffU) << 13;
    const uint32_t not_finite = -static_cast<uint32_t>((shifted & exponent_mask) == exponent_mask);
    const uint32_t subnormal = -static_cast<uint32_t>((shifted & exponent_mask) == 0);
    const uint32_t bits = shifted + rebias + (not_finite & rebias) + (subnormal & (1U << 23));
    const float magnitude =
        std::bit_cast<float>(bits) - std::bit_cast<float>(subnormal & std::bit_cast<uint32_t>(0x1p-14F));
    return std::bit_cast<float>(std::bit_cast<uint32_t>(magnitude) | (half & 0x8000U) << 16);
}

template <typename T, typename Convert>
void decode(const std::byte* stored, bool big_endian, size_t count, float* pixels, Convert convert) {
    if (big_endian) {
        for (size_t i = 0; i < count; ++i) pixels[i] = convert(load<T>(stored, i, true));
    } else {
        for (size_t i = 0; i < count; ++i) {
            T value;
            std::memcpy(&value, stored + i * sizeof(T), sizeof(T));
            pixels[i] = convert(value);
        }
    }
}

template <typename T>
void decode(const std::byte* stored, bool big_endian, size_t count, float* pixels) {
    decode<T>(stored, big_endian, count, pixels, [](T value) { return static_cast<float>(value); });
}

}  // namespace

size_t stored_bytes(PixelType type, size_t pixels) {
    using enum PixelType;
    switch (type) {
        case uint4:
            return (pixels + 1) / 2;
        case int8:
        case uint8:
            return pixels;
        case int16:
        case uint16:
        case float16:
            return 2 * pixels;
        case int64:
        case float64:
            return 8 * pixels;
        default:
            return 4 * pixels;
    }
}

void decode_pixels(const std::byte* stored, PixelType type, bool big_endian, size_t count, float* pixels) {
    using enum PixelType;
    switch (type) {
        case uint4:
            for (size_t i = 0; i < count; ++i)
                pixels[i] = static_cast<float>(std::to_integer<int>(stored[i / 2]) >> (i % 2 * 4) & 15);
            return;
        case int8:
            return decode<int8_t>(stored, false, count, pixels);
        case uint8:
            return decode<uint8_t>(stored, false, count, pixels);
        case int16:
            return decode<int16_t>(stored, big_endian, count, pixels);
        case uint16:
            return decode<uint16_t>(stored, big_endian, count, pixels);
        case int32:
            return decode<int32_t>(stored, big_endian, count, pixels);
        case uint32:
            return decode<uint32_t>(stored, big_endian, count, pixels);
        case int64:
            return decode<int64_t>(stored, big_endian, count, pixels);
        case float16:
            return decode<uint16_t>(stored, big_endian, count, pixels,
                                    [](uint16_t half) { return from_float16(half); });
        case float32:
            return decode<float>(stored, big_endian, count, pixels);
        case float64:
            return decode<double>(stored, big_endian, count, pixels);
    }
}

}  // namespace corral::io
