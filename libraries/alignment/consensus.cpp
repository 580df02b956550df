#include "alignment/consensus.h"

#include <algorithm>
#include <array>
#include <set>

#include "alignment/poses.h"
#include "core/orientation.h"

namespace corral::alignment {
namespace {

constexpr size_t most_voters = 12;
/// A candidate this far below the best has a thousandth of its likelihood.
constexpr float negligible_gap = 7;

/// How far one view stands for another: almost wholly up to 7 degrees, by half at 13, and not at all from 18.
double support(const Rotation& first, const Rotation& second) {
    constexpr double cosine_of_reach = 0.951;
    const double squared_distance = std::min((1 - cosine_between(first, second)) / (1 - cosine_of_reach), 1.0);
    const double nearness = 1 - squared_distance * squared_distance;
    return nearness * nearness;
}

}  // namespace

Consensus::Consensus(std::vector<Direction> directions) {
    std::set<ViewAxis> axes;
    for (const Direction direction : directions) axes.insert(axis_of(direction));
    if (axes.size() == directions.size()) directions_ = std::move(directions);
}

void Consensus::promote(std::span<Candidate> ranked) const {
    if (directions_.empty()) return;
    const float best = ranked.front().score;
    size_t voters = 0;
    while (voters < std::min(ranked.size(), most_voters) && best - ranked[voters].score < negligible_gap) ++voters;
    if (voters < 2) return;

    std::array<Rotation, most_voters> views{};
    for (size_t i = 0; i < voters; ++i)
        views.at(i) = rotation_of({directions_[ranked[i].reference], pose_of(ranked[i])});
    std::array<double, most_voters> around{};
    for (size_t voter = 0; voter < voters; ++voter) {
        const double likelihood = std::exp(ranked[voter].score - best);
        for (size_t i = 0; i < voters; ++i) around.at(i) += likelihood * support(views.at(i), views.at(voter));
    }
    const auto winner = std::ranges::max_element(around) - around.begin();
    std::rotate(ranked.begin(), ranked.begin() + winner, ranked.begin() + winner + 1);
    ranked.front().score = best + static_cast<float>(std::log(around.at(winner)));
}

}  // namespace corral::alignment
