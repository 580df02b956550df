#pragma once

#include "backend/alignment/model.h"

namespace corral::alignment {

HOST_DEVICE inline Complex value_at(const Complex* spectrum, SpectrumLayout layout, float kx, float ky) {
    return spectrum[layout.index(static_cast<int>(kx), static_cast<int>(ky))];
}

/// Fills WhitenedParticles. One job per particle and ring.
struct Whiten {
    static constexpr int team_size = 32;
    size_t jobs;
    SpectraView spectra;
    BandView band;
    const float* whitening;  ///< 1 / sqrt(v), for each ring
    const CtfTerms* ctfs;    ///< not read if the state is `none`
    CtfState state;
    WhitenedParticles out;

    template <typename Team>
    HOST_DEVICE void operator()(size_t job, const Team& team) const {
        const size_t particle = job / band.rings;
        const int ring = static_cast<int>(job % band.rings);
        const CtfTerms ctf = state == CtfState::none ? CtfTerms{} : ctfs[particle];
        const int begin = band.ring_start[ring];
        const int end = band.ring_start[ring + 1];
        float power = 0;
        float ctf_squared = 0;
        for (int i = begin + team.lane(); i < end; i += Team::size) {
            const Complex g = whitening[ring] * value_at(spectra.of(particle), spectra.layout, band.kx[i], band.ky[i]);
            const float c = state == CtfState::none ? 1 : applied_ctf(state, ctf.at(band.kx[i], band.ky[i]));
            out.values[particle * band.points + i] = c * g;
            out.ctf_squared[particle * band.points + i] = c * c;
            power += dot(g, g);
            ctf_squared += c * c;
        }
        team.sum(power, ctf_squared);
        if (team.lane() != 0) return;
        out.ring_power[job] = power;
        out.ring_ctf_squared[job] = ctf_squared / static_cast<float>(larger(end - begin, 1));
    }
};

/// Sums over one ring, of a particle g and of its reference r at the fitted pose, with c the particle's CTF.
struct RingSums {
    float particle_power;   ///< |g|^2
    float overlap;          ///< Re(g conj r)
    float flipped_overlap;  ///< |c| Re(g conj r)
    float raw_overlap;      ///< c Re(g conj r)
    float reference_power;  ///< |r|^2
    float filtered_power;   ///< c^2 |r|^2
    float ctf_squared;      ///< c^2

    void operator+=(const RingSums& more) {
        particle_power += more.particle_power;
        overlap += more.overlap;
        flipped_overlap += more.flipped_overlap;
        raw_overlap += more.raw_overlap;
        reference_power += more.reference_power;
        filtered_power += more.filtered_power;
        ctf_squared += more.ctf_squared;
    }
};

/// What calibration learns from. One job per particle and ring.
struct CompareRings {
    static constexpr int team_size = 32;
    size_t jobs;
    SpectraView spectra;
    SpectraView references;
    BandView band;
    const CtfTerms* ctfs;   ///< may be null
    const Candidate* best;  ///< one for each particle
    RingSums* sums;

    template <typename Team>
    HOST_DEVICE void operator()(size_t job, const Team& team) const {
        const size_t particle = job / band.rings;
        const int ring = static_cast<int>(job % band.rings);
        const Candidate pose = best[particle];
        const Turn turn = to_reference(pose);
        RingSums s{};
        for (int i = band.ring_start[ring] + team.lane(); i < band.ring_start[ring + 1]; i += Team::size) {
            const float kx = band.kx[i];
            const float ky = band.ky[i];
            const Complex g = value_at(spectra.of(particle), spectra.layout, kx, ky);
            const Complex r = turned_point(turn, kx, ky).sample(references.of(pose.reference), references.layout).value;
            const float c = ctfs != nullptr ? ctfs[particle].at(kx, ky) : 1;
            const float overlap = dot(g * centring_phase(pose, kx, ky, band.box), r);
            s.particle_power += dot(g, g);
            s.overlap += overlap;
            s.flipped_overlap += fabsf(c) * overlap;
            s.raw_overlap += c * overlap;
            s.reference_power += dot(r, r);
            s.filtered_power += c * c * dot(r, r);
            s.ctf_squared += c * c;
        }
        team.sum(s.particle_power, s.overlap, s.flipped_overlap, s.raw_overlap, s.reference_power, s.filtered_power,
                 s.ctf_squared);
        if (team.lane() == 0) sums[job] = s;
    }
};

}  // namespace corral::alignment
