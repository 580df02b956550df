#pragma once

#include "alignment/gallery.h"
#include "alignment/search_design.h"

namespace corral::alignment {

inline constexpr size_t calibration_sample_size = 512;

struct Calibrated {
    Weighting weighting;
    bool inverted_contrast = false;
};

/// Learns the weighting by turns: align ever more of the sample, then fit the weighting to the poses found.
Calibrated calibrate(Crew& crew, const Gallery& gallery, const Particles& particles, const std::vector<size_t>& sample,
                     PoseSpace poses, std::optional<CtfState> forced_ctf);

}  // namespace corral::alignment
