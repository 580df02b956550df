#pragma once

#include <cstdint>

#include "backend/alignment/spectrum.h"
#include "core/ctf.h"

namespace corral::alignment {

/// A CTF as a polynomial in the frequency, in cycles per box.
struct CtfTerms {
    float xx = 0;  ///< these five give the phase, in turns
    float xy = 0;
    float yy = 0;
    float quartic = 0;
    float constant = 0;
    float decay = 0;

    HOST_DEVICE float at(float kx, float ky) const {
        const float k2 = kx * kx + ky * ky;
        const float sine = unit_phase(xx * kx * kx + xy * kx * ky + yy * ky * ky + quartic * k2 * k2 + constant).im;
        return decay == 0 ? sine : sine * expf(-decay * k2);
    }
};

CtfTerms ctf_terms(const Ctf& ctf, int box);

/// What a particle in the given state has been multiplied by, where its CTF is `value`.
HOST_DEVICE inline float applied_ctf(CtfState state, float value) {
    return state == CtfState::none ? 1 : state == CtfState::raw ? value : fabsf(value);
}

/// Half of the frequency plane without the origin, ring after ring, so that every lower band is a prefix.
/// Ring r holds the points whose distance from the origin rounds to r; ring 0 is empty.
struct BandView {
    const float* kx = nullptr;
    const float* ky = nullptr;
    const int* ring_start = nullptr;  ///< rings + 1 values
    int rings = 0;
    int points = 0;
    int box = 0;
};

/// Particles at the points of a band, with spectrum g, CTF c and noise power v. Each array has a row per particle.
struct WhitenedParticles {
    Complex* values = nullptr;          ///< c g / sqrt(v), for each point
    float* ctf_squared = nullptr;       ///< for each point
    float* ring_power = nullptr;        ///< the sum of |g|^2 / v, for each ring
    float* ring_ctf_squared = nullptr;  ///< the mean, for each ring
};

/// Minus the log of a Gaussian, capped so that a rare far-off particle can still win.
struct ShiftPrior {
    float precision = 0;  ///< 1 / sigma^2, in pixels
    float cap = 0;

    HOST_DEVICE float penalty(float x, float y) const { return smaller(0.5F * precision * (x * x + y * y), cap); }
};

/// One explanation of a particle: particle(x) = V(R(-psi) (x + shift)), where V is the reference, mirrored or not.
struct Candidate {
    uint32_t reference;
    uint32_t mirrored;
    float psi;  ///< radians
    float shift_x;
    float shift_y;
    float signal;  ///< z^2: the log-likelihood ratio against noise alone
    float score;   ///< signal, less the shift's penalty
};

/// A linear map of the plane that keeps lengths.
struct Turn {
    float xx, xy, yx, yy;

    HOST_DEVICE float x(float u, float v) const { return xx * u + xy * v; }
    HOST_DEVICE float y(float u, float v) const { return yx * u + yy * v; }
    HOST_DEVICE Turn inverse() const { return {xx, yx, xy, yy}; }
};

/// Takes positions, and frequencies, from the centred particle to the reference.
HOST_DEVICE inline Turn to_reference(const Candidate& candidate) {
    const Complex turn = unit_phase(candidate.psi / two_pi);
    const float hand = candidate.mirrored != 0 ? -1.F : 1.F;
    return {hand * turn.re, -hand * turn.im, turn.im, turn.re};
}

/// The factor that undoes the candidate's shift at a frequency of the particle.
HOST_DEVICE inline Complex centring_phase(const Candidate& candidate, float kx, float ky, int box) {
    const float per_box = -1.F / static_cast<float>(box);
    return unit_phase(kx * (candidate.shift_x * per_box) + ky * (candidate.shift_y * per_box));
}

/// Where a frequency in cycles per box lies in an oversampled spectrum, once it has been turned.
HOST_DEVICE inline SpectrumPoint turned_point(const Turn& turn, float kx, float ky) {
    return {oversampling * turn.x(kx, ky), oversampling * turn.y(kx, ky)};
}

}  // namespace corral::alignment
