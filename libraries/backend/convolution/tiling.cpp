#include "backend/convolution/tiling.h"

#include <numbers>

namespace corral::convolution {
namespace {

/// Of equally short lines, the one with the most even steps.
std::optional<LineRadices> shortest_line(int least) {
    std::optional<LineRadices> best;
    for (const int outer : tile_radices)
        for (const int middle : tile_radices)
            for (const int inner : tile_radices) {
                const LineRadices line{outer, middle, inner};
                if (outer >= middle && middle >= inner && line.length() >= least &&
                    (!best || line.length() < best->length()))
                    best = line;
            }
    return best;
}

}  // namespace

std::optional<LongTile> long_tile_for(Shape result, Shape taps) {
    const auto across = shortest_line(result.width + taps.width - 1);
    const auto down = shortest_line(divide_rounding_up(result.height, 2) + taps.height - 1);
    if (!across || !down) return std::nullopt;
    return LongTile{*across, *down};
}

std::vector<std::complex<float>> tile_twiddles(int rows, int radix) {
    std::vector<std::complex<float>> twiddles;
    for (int a = 0; a < rows; ++a)
        for (int b = 0; b < radix; ++b)
            twiddles.emplace_back(std::polar(1.0, -2 * std::numbers::pi * a * b / (rows * radix)));
    return twiddles;
}

}  // namespace corral::convolution
