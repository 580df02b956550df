#pragma once

#include <algorithm>
#include <array>
#include <complex>
#include <optional>
#include <vector>

#include "core/image_view.h"

// Overlap-save convolution with our own transforms, which pad, multiply and crop as they go.
//
// The taps are real, so the upper half of an image can be the real part of a complex one and the lower half its
// imaginary part: the two never mix. And since inverse(Z conj(T)) = conj(forward(conj(Z) T)), all four passes over a
// tile (rows, columns, columns, rows) are forward transforms.

namespace corral::convolution {

/// A side of a tile is the square of one of these: a line is transformed in two steps of `radix` values each.
inline constexpr std::array tile_radices{8, 12, 16, 24, 32};

struct TileRadices {
    int across = 0;
    int down = 0;

    Shape tile() const { return {across * across, down * down}; }
};

/// Calls `function` with the radix as a constant.
template <size_t Index = 0, typename Function>
auto with_radix(int radix, Function function) {
    if constexpr (Index + 1 < tile_radices.size())
        if (radix != tile_radices[Index]) return with_radix<Index + 1>(radix, function);
    return function(std::integral_constant<int, tile_radices[Index]>());
}

/// What follows a step of `radix` values: exp(-2 pi i a b / (rows radix)) at a * radix + b.
std::vector<std::complex<float>> tile_twiddles(int rows, int radix);

/// The radices of a line's steps. A middle one of 1 is no step.
struct LineRadices {
    int outer;
    int middle;
    int inner;

    int length() const { return outer * middle * inner; }
};

/// One tile that holds a whole padded image. Its lines take three steps.
struct LongTile {
    LineRadices across;
    LineRadices down;

    Shape tile() const { return {across.length(), down.length()}; }
};

/// The smallest one; none if the image is too long for any.
std::optional<LongTile> long_tile_for(Shape result, Shape taps);

/// How tiles cover one axis of a result.
struct TiledAxis {
    int outputs;
    int inputs;  ///< the padded positions that those depend on
    int tiles;
    int step;  ///< outputs of each tile, and so the distance between tiles

    TiledAxis(int output_count, int taps, int tile_side) : outputs(output_count), inputs(outputs + taps - 1) {
        constexpr int alignment = 8;  // floats in a sector of GPU memory
        const int longest_step = tile_side - taps + 1;
        tiles = divide_rounding_up(outputs, longest_step);
        step = std::min(longest_step, round_up(divide_rounding_up(outputs, tiles), alignment));
    }

    HOST_DEVICE int outputs_of(int tile) const { return std::min(step, outputs - tile * step); }
};

struct Tiling {
    TiledAxis across;
    TiledAxis down;  ///< of the upper half; the lower half starts at row `down.outputs`

    Tiling(Shape result, Shape taps, Shape tile)
        : across(result.width, taps.width, tile.width),
          down(divide_rounding_up(result.height, 2), taps.height, tile.height) {}

    /// One tile with an empty lower half, which is how the taps themselves are transformed.
    static Tiling single(Shape tile) { return {{tile.width, 2 * tile.height}, {1, 1}, tile}; }
};

}  // namespace corral::convolution
