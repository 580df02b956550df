#pragma once

#include <span>
#include <vector>

#include "backend/alignment/model.h"
#include "core/pose.h"

namespace corral::alignment {

/// A faint particle fits several neighbouring views about equally well. The one in their middle is then closer to the
/// truth, on average, than the one that noise has made the likeliest.
class Consensus {
public:
    /// Does nothing.
    Consensus() = default;
    /// References that share a direction are not views of one map, and then it does nothing either.
    explicit Consensus(std::vector<Direction> directions);

    /// Of a particle's candidates, best first, moves the one with the most likelihood around it to the front. That
    /// likelihood becomes its score, which is therefore still the highest.
    void promote(std::span<Candidate> ranked) const;

private:
    std::vector<Direction> directions_;
};

}  // namespace corral::alignment
