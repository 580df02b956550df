#pragma once

#include "alignment/aligner.h"
#include "backend/alignment/model.h"

namespace corral::alignment {

// A Candidate mirrors the reference, and a Pose mirrors the particle: that negates the angle and the shift in x.

inline constexpr float degrees_per_radian = 360 / two_pi;

inline Pose pose_of(const Candidate& candidate) {
    const float hand = candidate.mirrored != 0 ? -1.F : 1.F;
    return {std::remainder(hand * candidate.psi * degrees_per_radian, 360.F), hand * candidate.shift_x,
            candidate.shift_y, candidate.mirrored != 0};
}

inline Candidate candidate_of(const Match& match) {
    const Pose& pose = match.pose;
    const float hand = pose.flip ? -1.F : 1.F;
    return {match.reference,
            pose.flip ? 1U : 0U,
            hand * pose.psi_degrees / degrees_per_radian,
            hand * pose.shift_x,
            pose.shift_y,
            0,
            0};
}

}  // namespace corral::alignment
