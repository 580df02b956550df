#include "alignment/significance.h"

#include <algorithm>
#include <map>

#include "core/orientation.h"
#include "core/parallel.h"

namespace corral::alignment {

void ScoreCounts::add(const std::vector<uint32_t>& more_counts, const std::vector<uint32_t>& other_highest) {
    std::ranges::transform(counts, more_counts, counts.begin(), std::plus{});
    std::ranges::transform(highest, other_highest, highest.begin(), larger<uint32_t>);
}

Significance::Significance(const ScoreCounts& scores, std::span<const Direction> directions, float pool_angle_degrees) {
    // References of one direction, as 2D classes are, share a pool.
    std::map<ViewAxis, size_t> pool_at;
    std::vector<ViewAxis> axes;
    std::vector<ViewAxis> centres;
    for (const Direction& direction : directions) {
        axes.push_back(axis_of(direction));
        const auto [entry, is_new] = pool_at.emplace(axes.back(), centres.size());
        if (is_new) centres.push_back(axes.back());
        pool_of_.push_back(entry->second);
    }

    const double least_cosine = std::cos(std::min(pool_angle_degrees, 180.F) * radians_per_degree) - 1e-12;
    pools_.resize(centres.size());
    parallel_for(pools_.size(), [&](size_t index) {
        const ViewAxis& centre = centres[index];
        std::vector<size_t> members;
        for (size_t r = 0; r < axes.size(); ++r)
            if (axes[r][0] * centre[0] + axes[r][1] * centre[1] + axes[r][2] * centre[2] >= least_cosine)
                members.push_back(r);
        pools_[index] = pool_of(scores, members);
    });
}

Significance::Significance(const ScoreCounts& scores) {
    for (size_t own = 0; own < scores.highest.size(); ++own) {
        pool_of_.push_back(own);
        pools_.push_back(pool_of(scores, {&own, 1}));
    }
}

Significance::Pool Significance::pool_of(const ScoreCounts& scores, std::span<const size_t> members) {
    std::vector<uint64_t> counts(ScoreTally::bins);
    uint32_t highest = 0;
    for (const size_t r : members) {
        for (size_t bin = 0; bin < counts.size(); ++bin) counts[bin] += scores.counts[r * counts.size() + bin];
        highest = std::max(highest, scores.highest[r]);
    }
    Pool pool{{0}, static_cast<float>(highest) / ScoreTally::levels};
    for (uint64_t total = 0; const uint64_t count : counts) pool.below.push_back(static_cast<float>(total += count));
    return pool;
}

// Scores count as evenly spread over their bin; the last one ends at the highest score.
float Significance::Pool::rank(float score) const {
    const float position = score * ScoreTally::bins;
    const float start = std::floor(position);
    const auto bin = static_cast<size_t>(start);
    const float fraction = (position - start) / std::min(1.F, highest * ScoreTally::bins - start);
    return below[bin] + fraction * std::max(below[bin + 1] - below[bin] - 1, 0.F);
}

float Significance::weight(size_t reference, float score) const {
    const Pool& pool = pools_[pool_of_[reference]];
    if (score <= 0) return 0;
    if (score >= pool.highest) return 1;
    return score / pool.highest * std::min(pool.rank(score) / std::max(pool.below.back() - 1, 1.F), 1.F);
}

float Significance::weight_among(size_t rivals, size_t reference, float score) const {
    const Pool& pool = pools_[pool_of_[reference]];
    if (score <= 0) return 0;
    if (score >= pool.highest) return 1;
    const float above = std::max(pool.below.back() - 1 - pool.rank(score), 0.F);
    return score / pool.highest * (1 - above / static_cast<float>(rivals));
}

}  // namespace corral::alignment
