#pragma once

#include <vector>

#include "alignment/harmonics.h"
#include "alignment/weighting.h"

namespace corral::alignment {

enum class Effort {
    quick,  ///< enough to learn from: a few wrong poses do no harm
    thorough,
};

/// How far out in frequency each stage looks, and at how many candidates.
struct Schedule {
    struct Refinement {
        int candidates;
        int rings;
        int steps;
    };

    int search_rings;
    std::vector<Refinement> refinements;  ///< ever fewer candidates, in ever more rings

    int rings() const { return refinements.back().rings; }
};

/// Fits the stages to where the signal lies. At least `finalists` candidates go through all of them.
Schedule make_schedule(const Weighting& weighting, int templates, int finalists, Effort effort);

}  // namespace corral::alignment
