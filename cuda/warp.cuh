#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace corral::cuda {

inline constexpr int warp_size = 32;
inline constexpr unsigned whole_warp = 0xffffffffU;

/// Gives every lane the combination of all the lanes' values. The whole warp must call it.
template <typename T, typename Combine>
__device__ __forceinline__ T across_warp(T value, const Combine& combine) {
#pragma unroll
    for (int distance = warp_size / 2; distance > 0; distance /= 2) {
        auto words = std::bit_cast<std::array<uint32_t, sizeof(T) / sizeof(uint32_t)>>(value);
        for (uint32_t& word : words) word = __shfl_xor_sync(whole_warp, word, distance);
        value = combine(value, std::bit_cast<T>(words));
    }
    return value;
}

__device__ inline float warp_total(float value) {
    return across_warp(value, [](float a, float b) { return a + b; });
}

__device__ inline int warp_minimum(int value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(whole_warp, value);
#else
    return across_warp(value, [](int a, int b) { return min(a, b); });
#endif
}

}  // namespace corral::cuda
