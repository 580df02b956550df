#include "convolution/algorithm.h"

#include <algorithm>
#include <limits>

#include "backend/fft.h"

namespace corral::convolution {
namespace {

using Kind = Algorithm::Kind;

double tile_time(TileRadices radices, Shape result, Shape taps, const Costs& costs) {
    const auto index = [](int radix) { return std::ranges::find(tile_radices, radix) - tile_radices.begin(); };
    const Shape tile = radices.tile();
    const Tiling tiling(result, taps, tile);
    const double columns = 1.0 * tiling.across.tiles * tile.width;
    return columns * ((tiling.down.inputs + tiling.down.outputs) * costs.tile_row[index(radices.across)] +
                      2.0 * tiling.down.tiles * tile.height * costs.tile_column[index(radices.down)]);
}

double long_tile_time(Shape result, Shape taps, const Costs& costs) {
    // Threads share one image and meet after each pass, so small images are better off with a thread each.
    constexpr double meetings = 2e9;
    const auto long_tile = long_tile_for(result, taps);
    if (!long_tile || !costs.long_tile) return std::numeric_limits<double>::infinity();
    const Shape tile = long_tile->tile();
    const TiledAxis down = Tiling(result, taps, tile).down;
    return meetings + *costs.long_tile * tile.width * (down.inputs + down.outputs + 2.0 * tile.height);
}

}  // namespace

std::string to_string(const Algorithm& algorithm) {
    if (algorithm.kind == Kind::direct) return "direct sum";
    if (algorithm.kind == Kind::tiles) return "FFT on tiles of " + corral::to_string(algorithm.radices.tile());
    if (algorithm.kind == Kind::long_tile) return "FFT on one long tile";
    return algorithm.kind == Kind::packed ? "packed FFT of the whole image" : "real FFT of the whole image";
}

std::vector<Algorithm> algorithms_for(Shape result, Shape taps, const Costs& costs) {
    std::vector<Algorithm> algorithms{{Kind::direct}, {Kind::packed}, {Kind::real}};
    if (costs.long_tile && long_tile_for(result, taps)) algorithms.push_back({Kind::long_tile});
    for (const int across : tile_radices)
        for (const int down : tile_radices)
            if (taps.width <= across * across && taps.height <= down * down)
                algorithms.push_back({Kind::tiles, {across, down}});
    return algorithms;
}

Shape padded_shape(Shape result, Shape taps) {
    return {fast_fft_size(result.width + taps.width - 1), fast_fft_size(result.height + taps.height - 1)};
}

double predicted_time(const Algorithm& algorithm, Shape result, Shape taps, const Costs& costs) {
    const auto pixels = [](Shape shape) { return static_cast<double>(shape.pixels()); };
    if (algorithm.kind == Kind::direct) return pixels(result) * costs.direct_pixel;
    if (algorithm.kind == Kind::tiles) return tile_time(algorithm.radices, result, taps, costs);
    if (algorithm.kind == Kind::long_tile) return long_tile_time(result, taps, costs);
    return pixels(padded_shape(result, taps)) *
           (algorithm.kind == Kind::packed ? costs.packed_pixel : costs.real_pixel);
}

Algorithm fastest_algorithm(Method method, Shape result, Shape taps, const Costs& costs) {
    if (method == Method::direct) return {Kind::direct};
    std::vector<Algorithm> choices = algorithms_for(result, taps, costs);
    if (method == Method::fft) std::erase_if(choices, [](const Algorithm& a) { return a.kind == Kind::direct; });
    return std::ranges::min(choices, {}, [&](const Algorithm& a) { return predicted_time(a, result, taps, costs); });
}

}  // namespace corral::convolution
