#pragma once

#include "backend/alignment/model.h"

namespace corral::alignment {

/// Gauss-Newton steps on the angle and shift of each candidate, and its score there. One job per candidate.
struct Refine {
    static constexpr int team_size = 32;
    size_t jobs;
    BandView band;
    const float* gain;  ///< h / sqrt(v), for each point
    WhitenedParticles particles;
    SpectraView references;
    int points;  ///< how many of the band's points take part
    int steps;
    ShiftPrior prior;
    float max_shift;
    Candidate* candidates;
    int per_particle;

    /// With the model m = c h r / sqrt(v) and the centred, whitened particle g: z = overlap / sqrt(power).
    /// The three unknowns are psi and the shift in radians per cycle.
    struct Fit {
        float overlap, power;
        float overlap_psi, overlap_x, overlap_y;  ///< derivatives
        float power_psi;                          ///< half the derivative
        float psi_psi, psi_x, psi_y, xx, xy, yy;  ///< inner products of the model's derivatives
    };

    template <typename Team>
    HOST_DEVICE void operator()(size_t job, const Team& team) const {
        Candidate candidate = candidates[job];
        for (int step = 0; step < steps; ++step) advance(candidate, measure(job / per_particle, candidate, team));
        if (team.lane() == 0) candidates[job] = candidate;
    }

    template <typename Team>
    HOST_DEVICE Fit measure(size_t particle, const Candidate& candidate, const Team& team) const {
        const Turn turn = to_reference(candidate);
        const Complex* reference = references.of(candidate.reference);
        const Complex* values = particles.values + particle * band.points;
        const float* ctf_squared = particles.ctf_squared + particle * band.points;
        Fit f{};
        const auto locate = [&](int i) { return turned_point(turn, band.kx[i], band.ky[i]).corner(references.layout); };
        const auto fetch = [&](int corner) { return cell_at(reference + corner, references.layout); };
        team.each_gathered(points, locate, fetch, [&](int i, const SpectrumCell& cell) {
            const float kx = band.kx[i];
            const float ky = band.ky[i];
            const SpectrumSample r = turned_point(turn, kx, ky).blend(cell);
            const Complex g = gain[i] * (values[i] * centring_phase(candidate, kx, ky, band.box));
            const float weight = gain[i] * gain[i] * ctf_squared[i];
            const float power = weight * dot(r.value, r.value);
            const float lag = cross(g, r.value);
            const float coupling = weight * cross(r.turning, r.value);
            f.overlap += dot(g, r.value);
            f.power += power;
            f.overlap_psi += dot(g, r.turning);
            f.overlap_x += kx * lag;
            f.overlap_y += ky * lag;
            f.power_psi += weight * dot(r.value, r.turning);
            f.psi_psi += weight * dot(r.turning, r.turning);
            f.psi_x += kx * coupling;
            f.psi_y += ky * coupling;
            f.xx += kx * (kx * power);
            f.xy += ky * (kx * power);
            f.yy += ky * ky * power;
        });
        team.sum(f.overlap, f.power, f.overlap_psi, f.overlap_x, f.overlap_y, f.power_psi, f.psi_psi, f.psi_x, f.psi_y,
                 f.xx, f.xy, f.yy);
        return f;
    }

    /// Moves the candidate to the top of the local quadratic, and scores it by that quadratic's height.
    HOST_DEVICE void advance(Candidate& c, const Fit& f) const {
        if (!(f.overlap > 0 && f.power > 0)) {
            c.signal = 0;
            c.score = -prior.penalty(c.shift_x, c.shift_y);
            return;
        }
        const float amplitude = f.overlap / f.power;
        const float signal = amplitude * f.overlap;
        const float pixels = static_cast<float>(band.box) / two_pi;
        // Gradient g and curvature h of the score, divided by twice the signal, which keeps them near 1.
        const bool pulled = prior.penalty(c.shift_x, c.shift_y) < prior.cap;
        const float pull = pulled ? prior.precision * pixels / (2 * signal) : 0;
        const float g0 = f.overlap_psi / f.overlap - f.power_psi / f.power;
        const float g1 = f.overlap_x / f.overlap;
        const float g2 = f.overlap_y / f.overlap;
        const float h00 = f.psi_psi / f.power, h01 = f.psi_x / f.power, h02 = f.psi_y / f.power;
        const float h11 = f.xx / f.power, h12 = f.xy / f.power, h22 = f.yy / f.power;

        // Elimination without pivoting. The ridge holds a round reference's angle, and a stripe's shift, still.
        const float ridge = 1e-3F * (h11 + h22);
        const float a = h00 + ridge;
        const float b = h11 + ridge + pull * pixels - h01 * h01 / a;
        const float bc = h12 - h01 * h02 / a;
        const float d = h22 + ridge + pull * pixels - h02 * h02 / a - bc * bc / b;
        const float r1 = g1 - pull * c.shift_x - h01 / a * g0;
        const float r2 = g2 - pull * c.shift_y - h02 / a * g0 - bc / b * r1;
        float y = r2 / d;
        float x = (r1 - bc * y) / b;
        float psi = (g0 - h01 * x - h02 * y) / a;

        const auto bend = [&] {
            return h00 * psi * psi + h11 * x * x + h22 * y * y + 2 * (h01 * psi * x + h02 * psi * y + h12 * x * y);
        };
        // The quadratic holds while the step changes the model's phases by less than about a radian.
        const float trust = 1 / sqrtf(larger(bend(), 1.F));
        psi *= trust;
        float shift_x = c.shift_x + trust * x * pixels;
        float shift_y = c.shift_y + trust * y * pixels;
        if (const float length = sqrtf(shift_x * shift_x + shift_y * shift_y); length > max_shift) {
            shift_x *= max_shift / length;
            shift_y *= max_shift / length;
        }
        x = (shift_x - c.shift_x) / pixels;
        y = (shift_y - c.shift_y) / pixels;

        c.psi += c.mirrored != 0 ? -psi : psi;
        c.shift_x = shift_x;
        c.shift_y = shift_y;
        c.signal = signal * larger(1 + 2 * (g0 * psi + g1 * x + g2 * y) - bend(), 0.F);
        c.score = c.signal - prior.penalty(shift_x, shift_y);
    }
};

}  // namespace corral::alignment
