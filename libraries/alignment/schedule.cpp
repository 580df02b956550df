#include "alignment/schedule.h"

#include <algorithm>

namespace corral::alignment {

Schedule make_schedule(const Harmonics& harmonics, const Weighting& weighting, int templates, int finalists) {
    const int all = static_cast<int>(weighting.signal.size());
    Schedule s;
    s.search_rings = std::min<int>(harmonics.rings, 16 + 1);
    auto add = [&](int t, int k, int steps) {
        if (steps) s.refinements.push_back({std::min(templates, std::max(t, finalists)), std::min(all, k + 1), steps});
    };
    add(64, 24, 0);
    add(32, 32, 2);
    add(4, 128, 2);
    return s;
}

}  // namespace corral::alignment
