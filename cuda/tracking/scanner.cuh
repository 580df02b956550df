#pragma once

// The correlation surface by direct sums, on tensor cores. One warp takes 32 x 32 cells at a time. A row of the subset
// is a banded Toeplitz matrix, and the cells are the sum over those rows of (window rows) x (that matrix).

#include <cuda_fp16.h>

#include "backend/tracking/peak.h"

namespace corral::cuda {

/// In the layouts of mma.sync, a lane holds columns 2 (lane % 4) and the next, of row lane / 4 of an 8 x 8 block.
namespace fragments {

using Pair = uint32_t;              ///< two halves
using Sums = std::array<float, 4>;  ///< 16 x 8
using Rows = std::array<Pair, 16>;  ///< 16 x 64: the upper and the lower block of each 8 columns
using Band = std::array<Pair, 5>;   ///< the blocks of a Toeplitz matrix, from its diagonal down
using Cells = std::array<Sums, 4>;  ///< 16 x 32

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
__device__ void load_blocks(Pair* blocks, const __half* row) {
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
}

__device__ inline void multiply_banded(Cells& cells, const Rows& rows, const Band& band) {
#pragma unroll
    for (int n = 0; n < 4; ++n) {
        const int odd = n % 2;
        multiply_16(cells[n], &rows[2 * (n + odd)], band[odd], band[odd + 1]);
        multiply_16(cells[n], &rows[2 * (n + odd + 2)], band[odd + 2], band[odd + 3]);
        multiply_8(cells[n], &rows[2 * (odd ? n : n + 4)], band[odd ? 0 : 4]);
    }
}

/// Ones where the two positions are within [0, length).
__device__ inline Pair ones_within(int first, int second, int length) {
    constexpr Pair one = 0x3c00;
    return (static_cast<unsigned>(first) < length ? one : 0) | (static_cast<unsigned>(second) < length ? one << 16 : 0);
}

}  // namespace fragments

/// The shared memory of a block of one warp.
class Scanner {
public:
    __device__ void clear() {
        for (int i = threadIdx.x; i < subset_pairs; i += 32) subset_[i] = 0;
    }

    __device__ tracking::Best scan(const tracking::Scan& scan) {
        const int side = scan.subset.side();
        const int cells = 2 * scan.last_cell() + 1;
        Leader leader;
        float subset_scatter = 0;
        for (int y = 0; y < cells; y += tile)
            for (int x = 0; x < cells; x += tile) {
                TileSums sums{};
                Moments<float> subset;
                for (int top = 0; top < side; top += tile)
                    for (int left = 0; left < side; left += tile) {
                        const Shape piece{min(tile, side - left), min(tile, side - top)};
                        __syncwarp();
                        stage_subset(scan, left, top, piece, subset);
                        stage_window(scan, x + left - scan.reach, y + top - scan.reach);
                        __syncwarp();
                        correlate(piece.height, sums.products);
                        sum_boxes<false>(piece, sums.sums);
                        sum_boxes<true>(piece, sums.squares);
                    }
                subset = {warp_total(subset.sum), warp_total(subset.squares)};
                subset_scatter = subset.scatter(scan.subset.count());
                rank(scan, {x, y}, sums, subset.sum, leader);
            }
        for (int distance = 16; distance > 0; distance /= 2)
            leader.offer(__shfl_xor_sync(~0U, leader.rank, distance), __shfl_xor_sync(~0U, leader.cell, distance));
        return scan.outcome({leader.cell >> 16, leader.cell & 0xffff}, leader.rank, warp_total(leader.total),
                            subset_scatter);
    }

    __device__ static float warp_total(float value) {
        for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(~0U, value, distance);
        return value;
    }

private:
    static constexpr int tile = 32;
    static constexpr int window_pitch = 2 * tile + 8;
    static constexpr int subset_pitch = tile + 8;
    static constexpr int subset_pairs = 8 + (tile + 1) * subset_pitch;
    static constexpr float window_limit = 32;  // a column's sum of squares must fit in a half

    /// The even rows of cells, and the odd. The odd rows then need, for each row of the subset, the rows of the window
    /// that the even ones need for the next, and so one load serves both.
    using Interleaved = std::array<fragments::Cells, 2>;
    struct TileSums {
        Interleaved products, sums, squares;
    };

    struct Leader {
        float rank = 0;
        int cell = 0;  ///< x above y
        float total = 0;

        __device__ void offer(float other_rank, int other_cell) {
            if (other_rank > rank || (other_rank == rank && other_cell < cell)) {
                rank = other_rank;
                cell = other_cell;
            }
        }
    };

    __device__ static int lane() { return static_cast<int>(threadIdx.x); }
    __device__ static int block_row() { return lane() / 4; }
    __device__ static int block_column() { return 2 * (lane() % 4); }

    /// Entry x of a row holds pixels x and x + 1; zeros lie between the rows.
    __device__ void stage_subset(const tracking::Scan& scan, int left, int top, Shape piece, Moments<float>& moments) {
        const float* pixels = scan.subset.at(left - scan.subset.half + lane(), top - scan.subset.half);
        const float gain = 1 / scan.subset_deviation;
        const int rows = lane() < piece.width ? piece.height : 0;
        std::array<float, tile> column;
#pragma unroll
        for (int y = 0; y < tile; ++y) column[y] = y < rows ? __ldg(pixels + y * scan.subset.stride) : scan.subset_mean;
        __half* own = reinterpret_cast<__half*>(subset_ + 8 + lane());
#pragma unroll
        for (int y = 0; y < tile; y += 2) {
            const __half2 two =
                __floats2half2_rn((column[y] - scan.subset_mean) * gain, (column[y + 1] - scan.subset_mean) * gain);
            own[2 * y * subset_pitch] = own[2 * y * subset_pitch - 1] = two.x;
            own[2 * (y + 1) * subset_pitch] = own[2 * (y + 1) * subset_pitch - 1] = two.y;
            const float2 rounded = __half22float2(two);
            moments.sum += rounded.x + rounded.y;
            moments.squares += rounded.x * rounded.x + rounded.y * rounded.y;
        }
    }

    __device__ void stage_window(const tracking::Scan& scan, int left, int top) {
        constexpr int rows_in_flight = 32;
        const auto side = static_cast<unsigned>(scan.window.side());
        const float* pixels = scan.window.at(left - scan.window.half + lane(), top - scan.window.half);
        const float gain = window_limit / scan.spread;
        const unsigned near_rows = static_cast<unsigned>(left + lane()) < side ? side : 0;
        const unsigned far_rows = static_cast<unsigned>(left + lane() + 32) < side ? side : 0;
#pragma unroll 1
        for (int first = 0; first < 2 * tile; first += rows_in_flight) {
            std::array<float2, rows_in_flight> values;
#pragma unroll
            for (int y = 0; y < rows_in_flight; ++y, pixels += scan.window.stride) {
                const auto row = static_cast<unsigned>(top + first + y);
                values[y] = {row < near_rows ? __ldg(pixels) : scan.padding,
                             row < far_rows ? __ldg(pixels + 32) : scan.padding};
            }
#pragma unroll
            for (int y = 0; y < rows_in_flight; ++y) {
                const __half2 two =
                    __floats2half2_rn((values[y].x - scan.level) * gain, (values[y].y - scan.level) * gain);
                window_[y % 2][first / 2 + y / 2][lane()] = two.x;
                window_[y % 2][first / 2 + y / 2][lane() + 32] = two.y;
            }
        }
    }

    __device__ void correlate(int height, Interleaved& products) const {
        using namespace fragments;
        const Pair* weights = subset_ + 8 + block_column() - block_row();
        Band previous{};
#pragma unroll 2
        for (int y = 0; y <= height; ++y) {
            Rows rows;
            Band band;
#pragma unroll
            for (int k = 0; k < 4; ++k)
                load_blocks<false>(&rows[4 * k], &window_[y % 2][y / 2 + lane() % 16][16 * k + lane() / 16 * 8]);
#pragma unroll
            for (int k = 0; k < 5; ++k) band[k] = weights[y * subset_pitch + 8 * k];
            multiply_banded(products[0], rows, band);
            multiply_banded(products[1], rows, previous);
            previous = band;
        }
    }

    /// Two products with bands of ones: down the columns, then along the rows. Flat areas are told by a difference of
    /// these sums, so whatever a half cannot hold goes through a second time.
    template <bool squared>
    __device__ void sum_boxes(Shape piece, Interleaved& boxes) const {
        using namespace fragments;
        const int offset = block_column() - block_row();
        Band along;
#pragma unroll
        for (int k = 0; k < 5; ++k) along[k] = ones_within(8 * k + offset, 8 * k + offset + 1, piece.width);
#pragma unroll
        for (int odd_cells = 0; odd_cells < 2; ++odd_cells) {
            std::array<Sums, 8> columns{};
#pragma unroll
            for (int part = 0; part < 4; ++part) {
                const int odd_rows = part % 2;
                const int first = part / 2 * 16;
                std::array<Pair, 4> down;
#pragma unroll
                for (int i = 0; i < 4; ++i) {
                    const int distance = 2 * (first + 8 * (i / 2 - i % 2) + offset) + odd_rows - odd_cells;
                    down[i] = ones_within(distance, distance + 2, piece.height);
                }
#pragma unroll
                for (int n = 0; n < 8; n += 2) {
                    std::array<Pair, 4> values;
                    load_blocks<true>(values.data(), &window_[odd_rows][first + lane() % 16][8 * n + lane() / 16 * 8]);
                    if constexpr (squared) {
                        std::array<Pair, 4> rests;
#pragma unroll
                        for (int i = 0; i < 4; ++i) {
                            const __half2 value = halves(values[i]);
                            const __half2 square = __hmul2_rn(value, value);
                            values[i] = bits(square);
                            rests[i] = bits(__hfma2(value, value, __hneg2(square)));
                        }
                        multiply_16(columns[n], down.data(), rests[0], rests[1]);
                        multiply_16(columns[n + 1], down.data(), rests[2], rests[3]);
                    }
                    multiply_16(columns[n], down.data(), values[0], values[1]);
                    multiply_16(columns[n + 1], down.data(), values[2], values[3]);
                }
            }
            Rows rounded;
            Rows rests;
#pragma unroll
            for (int i = 0; i < 16; ++i) {
                const float2 exact{columns[i / 2][i % 2 * 2], columns[i / 2][i % 2 * 2 + 1]};
                const __half2 near = __float22half2_rn(exact);
                rounded[i] = bits(near);
                rests[i] = bits(__floats2half2_rn(exact.x - __low2float(near), exact.y - __high2float(near)));
            }
            multiply_banded(boxes[odd_cells], rests, along);
            multiply_banded(boxes[odd_cells], rounded, along);
        }
    }

    /// A lane takes its cells in the order that breaks ties.
    __device__ static void rank(const tracking::Scan& scan, tracking::Pixel corner, const TileSums& sums,
                                float subset_sum, Leader& leader) {
        const float inverse_count = 1 / scan.subset.count();
        const int last = scan.last_cell();
        const int skipped = scan.reach > 0 ? scan.subset.half : -1;
        const tracking::Pixel first{corner.x + block_column(), corner.y + 2 * block_row()};
        float highest = 0;
        int place = 0;
#pragma unroll
        for (int column = 0; column < 8; ++column)
#pragma unroll
            for (int row = 0; row < 4; ++row) {
                const int x = column / 2 * 8 + column % 2;
                const int y = row / 2 * 16 + row % 2;
                const auto own = [&](const Interleaved& cells) {
                    return cells[row % 2][column / 2][row / 2 * 2 + column % 2];
                };
                const float mean = own(sums.sums) * inverse_count;
                const float scatter = own(sums.squares) - own(sums.sums) * mean;
                const float covariance = own(sums.products) - mean * subset_sum;
                const int distance = max(abs(first.x + x - last), abs(first.y + y - last));
                // The second term is the least square that a half holds, for each of a tile's pixels.
                const bool textured = scatter > own(sums.squares) * tracking::Scan::flatness + 1e-4F;
                const float rank = textured && distance > skipped && distance <= last
                                       ? __fdividef(covariance * covariance, scatter)
                                       : 0;
                leader.total += rank;
                if (rank > highest) {
                    highest = rank;
                    place = x << 16 | y;
                }
            }
        leader.offer(highest, (first.x << 16 | first.y) + place);
    }

    alignas(16) __half window_[2][tile][window_pitch];  ///< even rows, and odd
    fragments::Pair subset_[subset_pairs];
};

}  // namespace corral::cuda
