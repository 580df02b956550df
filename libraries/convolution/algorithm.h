#pragma once

#include <string>
#include <vector>

#include "backend/convolution/kernels.h"
#include "convolution/options.h"

namespace corral::convolution {

struct Algorithm {
    enum class Kind {
        direct,
        tiles,      ///< backend/convolution/tiling.h
        long_tile,  ///< the same, with one tile for the whole image
        packed,     ///< the whole image, with neighbouring pixels as one complex value
        real,       ///< the whole image, through the FFT library's transforms of real values
    };
    Kind kind = Kind::direct;
    TileRadices radices = {};  ///< for tiles
};

/// For people, such as "FFT on tiles of 576 x 256".
std::string to_string(const Algorithm& algorithm);

/// All that a backend with these costs has for these shapes.
std::vector<Algorithm> algorithms_for(Shape result, Shape taps, const Costs& costs);

/// The size at which a whole image is transformed.
Shape padded_shape(Shape result, Shape taps);

/// In picoseconds for each image.
double predicted_time(const Algorithm& algorithm, Shape result, Shape taps, const Costs& costs);

/// It depends on neither the number of images nor that of threads, so results do not either.
Algorithm fastest_algorithm(Method method, Shape result, Shape taps, const Costs& costs);

}  // namespace corral::convolution
