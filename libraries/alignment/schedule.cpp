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

Schedule make_schedule(const Weighting& weighting, int templates, int finalists, const Effort& effort) {
    constexpr int least_rings = 13;
    constexpr int coarse_rings = 41;
    const Detail detail(weighting);
    const float coarse = detail.within(coarse_rings);
    const int search =
        std::min(detail.rings_holding(std::min(effort.detail_share * coarse, effort.ample_detail), least_rings),
                 effort.most_rings);
    const int screening = detail.rings_holding(std::max(0.96F, effort.detail_share) * coarse, search + search / 4);
    // A faint particle's neighbouring views differ by so little that even the last of the detail reorders them.
    const int voting = detail.rings_holding(0.998F * coarse, screening);
    const int all = detail.rings_holding(0.998F * detail.within(detail.rings()), voting);

    // Few references are seldom much alike.
    const int shortlist =
        std::min(effort.shortlist, std::max(quick_effort.shortlist, effort.shortlist * (150 + templates) / 600));
    const auto candidates = [&](int wanted) { return std::min(std::max(wanted, finalists), templates); };
    Schedule schedule{search, {{candidates(shortlist), screening, 2}}};
    if (const int runners = candidates(shortlist / 4); runners > candidates(3))
        schedule.refinements.push_back({runners, voting, 2});
    // A few finalists can afford to make up for a middle stage that they have skipped.
    const bool extra_step = schedule.refinements.size() == 1 && finalists <= 3;
    schedule.refinements.push_back({candidates(3), all, extra_step ? 3 : 2});
    return schedule;
}

}  // namespace corral::alignment
