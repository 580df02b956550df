#pragma once

#include <array>
#include <bit>

#include "cuda/tensor_cores.cuh"

/// Products with banded matrices, on tensor cores.
namespace corral::cuda::fragments {

using Pair = uint32_t;               ///< two halves
using Sums = FloatSums;              ///< 16 x 8
using Blocks = std::array<Pair, 4>;  ///< 16 x 16: the left two blocks, upper first, then the right two
using Band = std::array<Pair, 5>;    ///< the blocks of a Toeplitz matrix, from its diagonal down
using Cells = std::array<Sums, 4>;   ///< 16 x 32

/// Four blocks; each lane names one of their rows.
template <bool transposed>
__device__ Blocks blocks_at(const __half* row) {
    return std::bit_cast<Blocks>(load_blocks<transposed>(__cvta_generic_to_shared(row)));
}

/// Adds the part of a product with a Toeplitz matrix that comes from the k-th 16 columns.
__device__ inline void multiply_banded(Cells& cells, const Blocks& columns, int k, const Band& band) {
    const auto left = std::bit_cast<uint4>(columns);
#pragma unroll
    for (int n = 0; n < 4; ++n) {
        const int block = 2 * k - n;
        if (block == -1) multiply_add(cells[n], {left.z, left.w}, band[0]);
        if (block >= 0 && block < 4) multiply_add(cells[n], left, band[block], band[block + 1]);
        if (block == 4) multiply_add(cells[n], {left.x, left.y}, band[4]);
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
        nearest[i] = as_word(rounded);
        rests[i] = pack_halves(exact.x - __low2float(rounded), exact.y - __high2float(rounded));
    }
    multiply_banded(cells, rests, k, band);
    multiply_banded(cells, nearest, k, band);
}

__device__ inline void multiply(std::array<Sums, 2>& sums, const Blocks& a, const Blocks& b) {
    multiply_add(sums[0], std::bit_cast<uint4>(a), b[0], b[1]);
    multiply_add(sums[1], std::bit_cast<uint4>(a), b[2], b[3]);
}

/// Ones where the two positions are within [0, length).
__device__ inline Pair ones_within(int first, int second, int length) {
    constexpr Pair one = 0x3c00;
    return (static_cast<unsigned>(first) < length ? one : 0) | (static_cast<unsigned>(second) < length ? one << 16 : 0);
}

}  // namespace corral::cuda::fragments
