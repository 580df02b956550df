#pragma once

#include "alignment/band.h"
#include "alignment/effort.h"
#include "alignment/harmonics.h"
#include "alignment/weighting.h"
#include "backend/alignment/search.h"

namespace corral::alignment {

/// Which poses count.
struct PoseSpace {
    float max_shift;
    bool mirror;
    bool mirrors_apart = false;  ///< a particle may keep both a reference and its mirror image

    size_t most_matches(size_t references) const { return mirror && mirrors_apart ? 2 * references : references; }
};

struct SearchDesign {
    SearchModel model;
    std::vector<float> ring_energy;  ///< see Shortlist
};

/// Compresses the weighted references, in all their rotations, to their principal components in the first `rings`
/// rings, and spaces the angles and shifts to suit the detail that those hold.
SearchDesign design_search(const Harmonics& harmonics, const Band& band, const Weighting& weighting, int rings,
                           PoseSpace poses, const Effort& effort);

}  // namespace corral::alignment
