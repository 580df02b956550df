#include "alignment/schedule.h"

#include <algorithm>

namespace corral::alignment {
namespace {

/// A ring tells poses and references apart in proportion to its signal and, roughly, to its frequency.
class Detail {
public:
    explicit Detail(const Weighting& weighting) {
        float total = 0;
        for (float frequency = 0; const float signal : weighting.signal)
            up_to_.push_back(total += signal * frequency++);
    }

    int rings() const { return static_cast<int>(up_to_.size()); }
    float within(int rings) const { return up_to_[std::min(rings, this->rings()) - 1]; }
    /// How many rings hold that much, but no fewer than `least`.
    int rings_holding(float amount, int least) const {
        const auto enough = static_cast<int>(std::ranges::lower_bound(up_to_, amount) - up_to_.begin()) + 1;
        return std::min(std::max(enough, least), rings());
    }

private:
    std::vector<float> up_to_;
};

}  // namespace

Schedule make_schedule(const Weighting& weighting, int templates, int finalists, Effort effort) {
    // The search's cost grows as the fifth power of its rings. With this much detail it seldom misses.
    const float ample_detail = 600;
    constexpr int least_rings = 13;
    const int most_search_rings = effort == Effort::quick ? 17 : Harmonics::most_rings;
    constexpr int most_screening_rings = 41;
    const Detail detail(weighting);
    const float coarse = std::min(0.8F * detail.within(most_screening_rings), ample_detail);
    const int search = std::min(detail.rings_holding(coarse, least_rings), most_search_rings);
    const int screening = detail.rings_holding(0.96F * detail.within(most_screening_rings), search + search / 4);
    const int all = detail.rings_holding(0.998F * detail.within(detail.rings()), screening);

    const auto candidates = [&](int wanted) { return std::min(std::max(wanted, finalists), templates); };
    if (effort == Effort::quick) return {search, {{candidates(12), screening, int(2)}, {candidates(2), all, 2}}};
    const int shortlist = std::min<int>(48, 12 + templates / 12);
    return {search,
            {{candidates(shortlist), screening, int(2)},
             {candidates(shortlist / 4), screening, int(2)},
             {candidates(3), all, int(2)}}};
}

}  // namespace corral::alignment
