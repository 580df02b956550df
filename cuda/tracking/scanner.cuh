#pragma once

// The correlation surface by direct sums, on tensor cores. One warp takes 32 x 32 cells at a time. A row of the subset
// is a banded Toeplitz matrix, and the cells are the sum over those rows of (window rows) x (that matrix).

#include "backend/tracking/peak.h"
#include "cuda/tracking/fragments.cuh"
#include "cuda/warp.cuh"

namespace corral::cuda {

constexpr int scan_tile_side = 32;

/// The shared memory of a block of one warp. A subset larger than a tile is taken in pieces, which needs more
/// registers.
template <bool one_piece>
class Scanner {
public:
    __device__ void clear() {
        for (int i = lane(); i < subset_pairs; i += 32) subset_[i] = 0;
    }

    __device__ tracking::Best scan(const tracking::Scan& scan) {
        const int cells = 2 * scan.last_cell() + 1;
        Leader leader;
        for (int y = 0; y < cells; y += tile)
            for (int x = 0; x < cells; x += tile) scan_tile(scan, {x, y}, leader);
        const auto [rank, cell] = across_warp(leader.best, better);
        return scan.outcome({cell >> 16, cell & 0xffff}, rank, warp_total(leader.total), leader.subset_scatter);
    }

private:
    static constexpr int tile = scan_tile_side;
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

    struct RankedCell {
        float rank = 0;
        int cell = 0;  ///< x above y
    };
    struct Leader {
        RankedCell best;
        float total = 0;
        float subset_scatter = 0;
    };

    __device__ static RankedCell better(RankedCell own, RankedCell other) {
        return other.rank > own.rank || (other.rank == own.rank && other.cell < own.cell) ? other : own;
    }

    __device__ static int lane() { return static_cast<int>(threadIdx.x); }
    __device__ static int block_row() { return lane() / 4; }
    __device__ static int block_column() { return 2 * (lane() % 4); }
    __device__ static float reciprocal(float value) {
        asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
        return value;
    }

    __device__ void scan_tile(tracking::Scan scan, tracking::Pixel corner, Leader& leader) {
        // The loops around this mostly run once. Unless these values seem new, the compiler hoists hundreds of offsets
        // and masks out of them, and spills them all.
        asm volatile(""
                     : "+r"(scan.subset.stride), "+r"(scan.subset.half), "+r"(scan.window.stride),
                       "+r"(scan.window.half), "+r"(corner.x), "+r"(corner.y), "+r"(scan.reach));
        const int side = scan.subset.side();
        const int across = one_piece ? 1 : divide_rounding_up(side, tile);
        TileSums sums{};
        Moments<float> subset;
        for (int i = 0; i < across * across; ++i) {
            const int left = i % across * tile;
            const int top = i / across * tile;
            const Shape piece{min(tile, side - left), min(tile, side - top)};
            __syncwarp();
            stage_subset(scan, left, top, piece, subset);
            stage_window(scan, corner.x + left - scan.reach, corner.y + top - scan.reach);
            __syncwarp();
            sum_boxes(piece, sums);
            correlate(piece.height, sums.products);
        }
        subset = {warp_total(subset.sum), warp_total(subset.squares)};
        leader.subset_scatter = subset.scatter(scan.subset.count());
        rank(scan, corner, sums, subset.sum, leader);
    }

    /// Entry x of a row holds pixels x and x + 1; zeros lie between the rows.
    __device__ void stage_subset(const tracking::Scan& scan, int left, int top, Shape piece, Moments<float>& moments) {
        const float* pixels = scan.subset.at(left - scan.subset.half + lane(), top - scan.subset.half);
        const float gain = 1 / scan.subset_deviation;
        const int rows = lane() < piece.width ? piece.height : 0;
        std::array<float, tile> column;
#pragma unroll
        for (int y = 0; y < tile; ++y, pixels += scan.subset.stride)
            column[y] = y < rows ? __ldg(pixels) : scan.subset_mean;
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

    /// A lane takes two columns. One that lies beyond the window reads the window's edge, and multiplies that by zero.
    __device__ void stage_window(const tracking::Scan& scan, int left, int top) {
        constexpr int rows_in_flight = 16;
        const int last = scan.window.side() - 1;
        const float gain = window_limit / scan.spread;
        const float padding = (scan.padding - scan.level) * gain;
        const float* corner = scan.window.at(-scan.window.half, -scan.window.half);
        asm("" : "+l"(corner));  // so that each address is one multiply-add from it
        std::array<unsigned, 2> columns;
        std::array<float, 2> gains;
        std::array<float, 2> biases;
        for (int i = 0; i < 2; ++i) {
            const int wanted = left + 2 * lane() + i;
            const int x = min(max(wanted, 0), last);
            columns[i] = x;
            gains[i] = x == wanted ? gain : 0;
            biases[i] = x == wanted ? -scan.level * gain : padding;
        }
        const auto store = [&](int y, float first, float second) {
            *reinterpret_cast<__half2*>(&window_[y & 1][y >> 1][2 * lane()]) = __floats2half2_rn(first, second);
        };
        const int begin = min(max(-top, 0), 2 * tile);
        const int end = min(max(last + 1 - top, 0), 2 * tile);
#pragma unroll 1
        for (int first = begin / rows_in_flight * rows_in_flight; first < end; first += rows_in_flight) {
            std::array<float2, rows_in_flight> values;
#pragma unroll
            for (int y = 0; y < rows_in_flight; ++y) {
                const unsigned offset = min(max(top + first + y, 0), last) * scan.window.stride;
                values[y] = {__ldg(corner + (offset + columns[0])), __ldg(corner + (offset + columns[1]))};
            }
#pragma unroll
            for (int y = 0; y < rows_in_flight; ++y)
                store(first + y, fmaf(values[y].x, gains[0], biases[0]), fmaf(values[y].y, gains[1], biases[1]));
        }
        for (int y = 0; y < begin; ++y) store(y, padding, padding);
        for (int y = end; y < 2 * tile; ++y) store(y, padding, padding);
    }

    /// This lane's row, of the 16 x 16 pixels from row `first` and column 16 k.
    __device__ const __half* window_row(int odd, int first, int k) const {
        return &window_[odd][first + lane() % 16][16 * k + lane() / 16 * 8];
    }

    __device__ void correlate(int height, Interleaved& products) const {
        using namespace fragments;
        const Pair* weights = subset_ + 8 + block_column() - block_row();
        Band previous{};
#pragma unroll 2
        for (int y = 0; y <= height; ++y) {
            Band band;
#pragma unroll
            for (int k = 0; k < 5; ++k) band[k] = weights[y * subset_pitch + 8 * k];
#pragma unroll
            for (int k = 0; k < 4; ++k) {
                const Blocks columns = blocks_at<false>(window_row(y % 2, y / 2, k));
                multiply_banded(products[0], columns, k, band);
                multiply_banded(products[1], columns, k, previous);
            }
            previous = band;
        }
    }

    /// Two products with bands of ones: down the columns, then along the rows. Flat areas are told by a difference of
    /// these sums, so whatever a half cannot hold goes through a second time.
    __device__ void sum_boxes(Shape piece, TileSums& boxes) const {
        using namespace fragments;
        const int offset = block_column() - block_row();
        Band along;
#pragma unroll
        for (int k = 0; k < 5; ++k) along[k] = ones_within(8 * k + offset, 8 * k + offset + 1, piece.width);
#pragma unroll
        for (int k = 0; k < 4; ++k) {
            std::array<std::array<Sums, 2>, 2> sums{};
            std::array<std::array<Sums, 2>, 2> squares{};
#pragma unroll
            for (int part = 0; part < 4; ++part) {
                const int odd_rows = part % 2;
                const int first = part / 2 * 16;
                const Blocks values = blocks_at<true>(window_row(odd_rows, first, k));
                Blocks nearest;
                Blocks rests;
#pragma unroll
                for (int i = 0; i < 4; ++i) {
                    const __half2 value = as_halves(values[i]);
                    nearest[i] = as_word(__hmul2_rn(value, value));
                    rests[i] = as_word(__hfma2(value, value, __hneg2(as_halves(nearest[i]))));
                }
#pragma unroll
                for (int odd_cells = 0; odd_cells < 2; ++odd_cells) {
                    Blocks down;
#pragma unroll
                    for (int i = 0; i < 4; ++i) {
                        const int distance = 2 * (first + 8 * (i / 2 - i % 2) + offset) + odd_rows - odd_cells;
                        down[i] = ones_within(distance, distance + 2, piece.height);
                    }
                    multiply(sums[odd_cells], down, values);
                    multiply(squares[odd_cells], down, rests);
                    multiply(squares[odd_cells], down, nearest);
                }
            }
#pragma unroll
            for (int odd_cells = 0; odd_cells < 2; ++odd_cells) {
                multiply_banded(boxes.sums[odd_cells], sums[odd_cells], k, along);
                multiply_banded(boxes.squares[odd_cells], squares[odd_cells], k, along);
            }
        }
    }

    /// A lane takes its cells in the order that breaks ties.
    __device__ static void rank(const tracking::Scan& scan, tracking::Pixel corner, const TileSums& sums,
                                float subset_sum, Leader& leader) {
        const float inverse_count = 1 / scan.subset.count();
        const int last = scan.last_cell();
        const int skipped = scan.reach > 0 ? scan.subset.half : -1;
        const tracking::Pixel first{corner.x + block_column(), corner.y + 2 * block_row()};
        const auto [pull, inverted] = scan.preference;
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
                const float inverse = reciprocal(scatter);
                // The second term is the least square that a half holds, for each of a tile's pixels.
                const bool textured = scatter > own(sums.squares) * tracking::Scan::flatness + 1e-4F;
                const float rank =
                    (textured & (distance > skipped) & (distance <= last)) ? covariance * covariance * inverse : 0;
                leader.total += rank;
                const float across = static_cast<float>(first.x - last) + x;
                const float down = static_cast<float>(first.y - last) + y;
                const float weighted = (covariance < 0 ? rank * inverted : rank) *
                                       reciprocal(1 + pull * down * down + pull * across * across);
                if (weighted > highest) {
                    highest = weighted;
                    place = x << 16 | y;
                }
            }
        leader.best = better(leader.best, {highest, (first.x << 16 | first.y) + place});
    }

    alignas(16) __half window_[2][tile][window_pitch];  ///< even rows, and odd
    fragments::Pair subset_[subset_pairs];
};

}  // namespace corral::cuda
