#pragma once

#include <optional>

#include "alignment/band.h"
#include "alignment/weighting.h"
#include "backend/alignment/ring_steps.h"

namespace corral::alignment {

/// What a sample of particles and their references at the fitted poses add up to.
struct Evidence {
    std::vector<Candidate> poses;  ///< of the particles that count, which does not depend on the poses
    std::vector<RingSums> rings;
};

/// A start that needs no poses: all of the particles' power counts as noise. `contrast` is 1 or -1.
Weighting first_weighting(const Band& band, const Evidence& evidence, CtfState ctf, float contrast);

/// The state under which a smooth transfer function of the given sign explains the most.
CtfState likeliest_ctf_state(const Band& band, const Evidence& evidence, float contrast);

/// The least-squares transfer function, the residual's power and the spread of the shifts.
Weighting fitted_weighting(const Band& band, const Evidence& evidence, CtfState ctf, float max_shift);

}  // namespace corral::alignment
