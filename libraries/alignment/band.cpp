#include "alignment/band.h"

#include <algorithm>
#include <tuple>

namespace corral::alignment {

Band::Band(int box, int rings) : box(box), ring_start(rings + 1) {
    std::vector<std::tuple<int, float, int, int>> points;
    for (int y = -rings; y <= rings; ++y)
        for (int x = y > 0 ? 0 : 1; x <= rings; ++x) {
            const float radius = std::sqrt(static_cast<float>(x * x + y * y));
            const auto ring = static_cast<int>(std::lround(radius));
            // Going round each ring keeps successive reads of a turned spectrum close together.
            if (ring < rings) points.emplace_back(ring, static_cast<float>(y) / radius, x, y);
        }
    std::ranges::sort(points);
    for (const auto& [ring, sine, x, y] : points) {
        kx.push_back(static_cast<float>(x));
        ky.push_back(static_cast<float>(y));
        ring_start[ring + 1] = static_cast<int>(kx.size());
    }
}

}  // namespace corral::alignment
