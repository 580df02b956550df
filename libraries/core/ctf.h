#pragma once

namespace corral {

/// One particle's contrast transfer function, in the units of RELION's tables.
struct Ctf {
    float defocus_u_angstrom = 0;
    float defocus_v_angstrom = 0;
    float defocus_angle_degrees = 0;
    float voltage_kv = 300;
    float spherical_aberration_mm = 0;
    float amplitude_contrast = 0;
    float phase_shift_degrees = 0;
    float b_factor_angstrom2 = 0;
    float pixel_angstrom = 1;
};

/// What the microscope's transfer function has done to the particles.
enum class CtfState {
    none,     ///< corrected already, or unknown
    flipped,  ///< multiplied by its magnitude
    raw,      ///< multiplied by it
};

}  // namespace corral
