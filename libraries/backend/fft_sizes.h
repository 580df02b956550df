#pragma once

#include <vector>

#include "backend/fft.h"

namespace corral {

struct SizeLeeway {
    int percent = 0;      ///< by which the number of elements may change
    bool crop = false;    ///< sides may only shrink; otherwise they may only grow, up to the next power of two
    bool square = false;  ///< all sides above 1 become one length, which is chosen for x
};

/// Sizes that could stand in for `size`, whose sides above 1 are all fast ones. The most promising come first.
std::vector<Extent> fast_sizes_near(Extent size, SizeLeeway leeway);

}  // namespace corral
