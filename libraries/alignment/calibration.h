#pragma once

#include "alignment/survey.h"

namespace corral::alignment {

inline constexpr size_t calibration_sample_size = 256;

struct Calibrated {
    Weighting weighting;
    size_t effort = 0;  ///< an index into thorough_efforts
    bool inverted_contrast = false;
};

/// Learns the weighting by turns: align ever more of the sample, then fit the weighting to the poses found.
/// Then finds the least effort that more effort does not improve on.
Calibrated calibrate(const Survey& survey, std::optional<CtfState> forced_ctf);

}  // namespace corral::alignment
