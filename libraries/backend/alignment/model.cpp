#include "backend/alignment/model.h"

#include <algorithm>
#include <numbers>

namespace corral::alignment {

CtfTerms ctf_terms(const Ctf& ctf, int box) {
    constexpr double pi = std::numbers::pi;
    const double volts = 1e3 * ctf.voltage_kv;
    const double wavelength = 12.2643247 / std::sqrt(volts * (1 + 0.978466e-6 * volts));
    const double step2 = std::pow(static_cast<double>(box) * ctf.pixel_angstrom, -2);
    const double turns_per_angstrom = wavelength * step2 / 2;
    const double mean = turns_per_angstrom * (ctf.defocus_u_angstrom + ctf.defocus_v_angstrom) / 2;
    const double spread = turns_per_angstrom * (ctf.defocus_u_angstrom - ctf.defocus_v_angstrom) / 2;
    const double axis = ctf.defocus_angle_degrees * pi / 90;
    const double aberration = 1e7 * ctf.spherical_aberration_mm * std::pow(wavelength, 3) * step2 * step2 / 4;
    const double amplitude_phase = std::asin(std::clamp<double>(ctf.amplitude_contrast, -1, 1));
    return {.xx = static_cast<float>(mean + spread * std::cos(axis)),
            .xy = static_cast<float>(2 * spread * std::sin(axis)),
            .yy = static_cast<float>(mean - spread * std::cos(axis)),
            .quartic = static_cast<float>(-aberration),
            .constant = static_cast<float>(ctf.phase_shift_degrees / 360 + amplitude_phase / (2 * pi)),
            .decay = static_cast<float>(ctf.b_factor_angstrom2 * step2 / 4)};
}

}  // namespace corral::alignment
