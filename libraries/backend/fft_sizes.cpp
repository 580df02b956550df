#include "backend/fft_sizes.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace corral {
namespace {

constexpr int longest_side = 1 << 30;

std::vector<int> fast_sides(int side, bool crop) {
    if (side == 1) return {1};
    const int64_t last = std::min<int64_t>(crop ? side : std::bit_ceil<uint64_t>(side), longest_side);
    std::vector<int64_t> sides{2};
    for (const int prime : {2, 3, 5, 7})
        for (size_t i = 0; i < sides.size(); ++i)
            if (sides[i] * prime <= last) sides.push_back(sides[i] * prime);
    if (!crop) std::erase_if(sides, [&](int64_t candidate) { return candidate < side; });
    return {sides.begin(), sides.end()};
}

/// The libraries make about one pass over the data for each different prime in a side.
int passes(Extent size) {
    int count = 0;
    for (const int side : {size.x, size.y, size.z})
        for (const int prime : {2, 3, 5, 7}) count += side % prime == 0 ? 1 : 0;
    return count;
}

double elements(Extent size) { return 1.0 * size.x * size.y * size.z; }

}  // namespace

std::vector<Extent> fast_sizes_near(Extent size, SizeLeeway leeway) {
    const auto change = [&](Extent other) { return std::abs(elements(other) - elements(size)); };
    const auto within_leeway = [&](Extent other) {
        const auto allowed = [&](int side, int original) { return leeway.crop ? side <= original : side >= original; };
        return allowed(other.y, size.y) && allowed(other.z, size.z) &&
               100 * change(other) <= leeway.percent * elements(size);
    };
    const auto sides = [&](int side, int x) {
        return leeway.square && side > 1 ? std::vector{x} : fast_sides(side, leeway.crop);
    };
    std::vector<Extent> found;
    for (const int x : fast_sides(size.x, leeway.crop))
        for (const std::vector<int> depths = sides(size.z, x); const int y : sides(size.y, x))
            for (const int z : depths)
                if (within_leeway({x, y, z})) found.push_back({x, y, z});
    std::ranges::stable_sort(found, {}, [&](Extent other) { return std::pair(passes(other), elements(other)); });
    return found;
}

}  // namespace corral
