#pragma once

#include <cuda_fp16.h>

#include <array>
#include <cstdint>

/// In the layouts of mma.sync, a lane holds columns 2 (lane % 4) and the next, of row lane / 4 of an 8 x 8 block.
namespace corral::cuda::fragments {

using Pair = uint32_t;               ///< two halves
using Sums = std::array<float, 4>;   ///< 16 x 8
using Blocks = std::array<Pair, 4>;  ///< 16 x 16: the left two blocks, upper first, then the right two
using Band = std::array<Pair, 5>;    ///< the blocks of a Toeplitz matrix, from its diagonal down
using Cells = std::array<Sums, 4>;   ///< 16 x 32

__device__ inline Pair bits(__half2 halves) { return *reinterpret_cast<Pair*>(&halves); }
__device__ inline __half2 halves(Pair pair) { return *reinterpret_cast<__half2*>(&pair); }

__device__ inline void multiply_8(Sums& sums, const Pair* a, Pair b) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(b));
}

__device__ inline void multiply_16(Sums& sums, const Pair* a, Pair b0, Pair b1) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
        : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b0), "r"(b1));
#else
    multiply_8(sums, a, b0);
    multiply_8(sums, a + 2, b1);
#endif
}

/// Four blocks; each lane names one of their rows.
template <bool transposed>
__device__ Blocks load_blocks(const __half* row) {
    Blocks blocks;
    const auto address = static_cast<uint32_t>(__cvta_generic_to_shared(row));
    if constexpr (transposed)
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                     : "=r"(blocks[0]), "=r"(blocks[1]), "=r"(blocks[2]), "=r"(blocks[3])
                     : "r"(address)
                     : "memory");
    else
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                     : "=r"(blocks[0]), "=r"(blocks[1]), "=r"(blocks[2]), "=r"(blocks[3])
                     : "r"(address)
                     : "memory");
    return blocks;
}

/// Adds the part of a product with a Toeplitz matrix that comes from the k-th 16 columns.
__device__ inline void multiply_banded(Cells& cells, const Blocks& columns, int k, const Band& band) {
#pragma unroll
    for (int n = 0; n < 4; ++n) {
        const int block = 2 * k - n;
        if (block == -1) multiply_8(cells[n], &columns[2], band[0]);
        if (block >= 0 && block < 4) multiply_16(cells[n], columns.data(), band[block], band[block + 1]);
        if (block == 4) multiply_8(cells[n], columns.data(), band[4]);
    }
}

/// The same for two blocks of sums, in two steps: their nearest halves, and what is left.
__device__ inline void multiply_banded(Cells& cells, const std::array<Sums, 2>& columns, int k, const Band& band) {
    Blocks nearest;
    Blocks rests;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
        const float2 exact{columns[i / 2][i % 2 * 2], columns[i / 2][i % 2 * 2 + 1]};
        const __half2 rounded = __float22half2_rn(exact);
        nearest[i] = bits(rounded);
        rests[i] = bits(__floats2half2_rn(exact.x - __low2float(rounded), exact.y - __high2float(rounded)));
    }
    multiply_banded(cells, rests, k, band);
    multiply_banded(cells, nearest, k, band);
}

__device__ inline void multiply(std::array<Sums, 2>& sums, const Blocks& a, const Blocks& b) {
    multiply_16(sums[0], a.data(), b[0], b[1]);
    multiply_16(sums[1], a.data(), b[2], b[3]);
}

/// Ones where the two positions are within [0, length).
__device__ inline Pair ones_within(int first, int second, int length) {
    constexpr Pair one = 0x3c00;
    return (static_cast<unsigned>(first) < length ? one : 0) | (static_cast<unsigned>(second) < length ? one << 16 : 0);
}

}  // namespace corral::cuda::fragments
