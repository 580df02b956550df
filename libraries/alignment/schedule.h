#pragma once

#include <vector>

#include "alignment/effort.h"
#include "alignment/weighting.h"

namespace corral::alignment {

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

/// Fits the stages to where the detail lies, which is each ring's signal times its frequency.
/// At least `finalists` candidates go through all of them.
Schedule make_schedule(const Weighting& weighting, int templates, int finalists, const Effort& effort);

}  // namespace corral::alignment
