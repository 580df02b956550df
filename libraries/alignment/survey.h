#pragma once

#include "alignment/estimation.h"
#include "alignment/matcher.h"

namespace corral::alignment {

/// Gathers evidence from the first `count` particles of a sample. It does not depend on how they are shared out.
struct Survey {
    Crew& crew;
    const Ranks& ranks;
    const Gallery& gallery;
    const Particles& particles;
    std::span<const size_t> sample;
    PoseSpace poses;

    /// With references and poses that are arbitrary, so that only the powers mean anything.
    Evidence unaligned(size_t count) const;
    Evidence aligned(size_t count, const Weighting& weighting, const Effort& effort) const;
};

}  // namespace corral::alignment
