#pragma once

#include <span>
#include <vector>

#include "backend/alignment/shortlist_steps.h"
#include "core/pose.h"

namespace corral::alignment {

/// A ScoreTally in host memory.
struct ScoreCounts {
    explicit ScoreCounts(size_t references) : counts(references * ScoreTally::bins), highest(references) {}

    void add(const std::vector<uint32_t>& more_counts, const std::vector<uint32_t>& other_highest);

    std::vector<uint32_t> counts;
    std::vector<uint32_t> highest;
};

/// Xmipp's weight: a score's share of the best one in its pool, times its rank there. A reference's pool holds every
/// particle's scores against it and against the references whose directions lie within the given angle of its own.
class Significance {
public:
    Significance(const ScoreCounts& scores, std::span<const Direction> directions, float pool_angle_degrees);

    /// Each reference is a pool of its own.
    explicit Significance(const ScoreCounts& scores);

    float weight(size_t reference, float score) const;
    /// The same share, times the fraction of `rivals` that do not lie above it. Those that the pool lacks lie below.
    float weight_among(size_t rivals, size_t reference, float score) const;

private:
    struct Pool {
        std::vector<float> below;  ///< how many scores lie below each bin, and below the end of the last
        float highest = 0;

        /// From 0, for a score below the highest.
        float rank(float score) const;
    };

    static Pool pool_of(const ScoreCounts& scores, std::span<const size_t> members);

    std::vector<size_t> pool_of_;
    std::vector<Pool> pools_;
};

}  // namespace corral::alignment
