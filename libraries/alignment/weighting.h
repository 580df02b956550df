#pragma once

#include <vector>

#include "backend/alignment/model.h"

namespace corral::alignment {

/// How a particle is taken to arise from its reference: g = c h r + noise of power v. Curves have a value per ring.
struct Weighting {
    std::vector<float> transfer;     ///< h
    std::vector<float> noise_power;  ///< v
    std::vector<float> ctf_squared;  ///< the mean of c^2 over the particles
    std::vector<float> signal;       ///< the ring's part in a typical particle's z^2
    CtfState ctf = CtfState::none;
    ShiftPrior prior;

    float gain(int ring) const { return transfer[ring] / std::sqrt(noise_power[ring]); }
};

}  // namespace corral::alignment
