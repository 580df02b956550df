#include "backend/convolution/tiling.h"

#include <numbers>

namespace corral::convolution {

std::vector<std::complex<float>> tile_twiddles(int radix) {
    std::vector<std::complex<float>> twiddles;
    for (int a = 0; a < radix; ++a)
        for (int b = 0; b < radix; ++b)
            twiddles.emplace_back(std::polar(1.0, -2 * std::numbers::pi * a * b / (radix * radix)));
    return twiddles;
}

}  // namespace corral::convolution
