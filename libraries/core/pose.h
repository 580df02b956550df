#pragma once

namespace corral {

/// Xmipp's projection convention: image(x) = reference(R(-psi) (F x + shift)), where x counts from the centre,
/// R(a) = [[cos a, sin a], [-sin a, cos a]], and F negates the first coordinate if `flip` is set.
struct Pose {
    float psi_degrees = 0;
    float shift_x = 0;
    float shift_y = 0;
    bool flip = false;
};

/// The direction from which a reference was projected: the first two Euler angles.
struct Direction {
    double rot_degrees = 0;
    double tilt_degrees = 0;
};

}  // namespace corral
