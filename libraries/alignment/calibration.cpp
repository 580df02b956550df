#include "alignment/calibration.h"

#include <algorithm>

namespace corral::alignment {
namespace {

constexpr size_t start_size = 48;
constexpr size_t trial_size = 96;

struct Start {
    Evidence evidence;
    float contrast = 1;
    double signal = -1;
};

/// Tries each sign of the contrast, with and without the CTF's own signs.
Start best_start(const Survey& survey, std::optional<CtfState> forced_ctf) {
    // Noise alone makes one sign look a few percent better than the other.
    constexpr double doubt_of_inversion = 0.92;
    const Evidence powers = survey.unaligned(start_size);
    Start best;
    for (const CtfState ctf : forced_ctf ? std::vector{*forced_ctf} : std::vector{CtfState::none, CtfState::raw})
        for (const float contrast : {1.F, -1.F}) {
            Start start{
                survey.aligned(start_size, first_weighting(survey.gallery.band(), powers, ctf, contrast), quick_effort),
                contrast, 0};
            for (const Candidate& pose : start.evidence.poses)
                start.signal += (contrast < 0 ? doubt_of_inversion : 1) * pose.signal;
            if (start.signal > best.signal) best = std::move(start);
        }
    return best;
}

/// The fraction of particles for which the second search, at that level of effort, found another pose, and a clearly
/// likelier one.
double fraction_improved(const Evidence& first, const Evidence& second, size_t level) {
    // A finer search also finds higher peaks of noise, which must not pay for the costliest effort.
    const float clear_gain = level + 1 < thorough_efforts.size() ? 1.5F : 3.F;
    constexpr float same_angle = 0.1F;
    double improved = 0;
    for (size_t i = 0; i < first.poses.size(); ++i) {
        const Candidate& a = first.poses[i];
        const Candidate& b = second.poses[i];
        const bool same = a.reference == b.reference && a.mirrored == b.mirrored &&
                          std::abs(std::remainder(a.psi - b.psi, two_pi)) < same_angle;
        if (!same && b.score > a.score + clear_gain) ++improved;
    }
    return improved / static_cast<double>(std::max<size_t>(first.poses.size(), 1));
}

/// An index into thorough_efforts.
size_t sufficient_effort(const Survey& survey, const Weighting& weighting) {
    // Where even the quick search misses so few, the first thorough one misses hardly any.
    constexpr double quick_misses = 0.08;
    constexpr double tolerated_misses = 0.04;
    Evidence last = survey.aligned(trial_size, weighting, thorough_efforts[0]);
    if (fraction_improved(survey.aligned(trial_size, weighting, quick_effort), last, 0) < quick_misses) return 0;
    for (size_t level = 1; level < thorough_efforts.size(); ++level) {
        Evidence next = survey.aligned(trial_size, weighting, thorough_efforts.at(level));
        if (fraction_improved(last, next, level) < tolerated_misses) return level - 1;
        last = std::move(next);
    }
    return thorough_efforts.size() - 1;
}

}  // namespace

Calibrated calibrate(const Survey& survey, std::optional<CtfState> forced_ctf) {
    if (survey.particles.ctfs.empty()) forced_ctf = CtfState::none;
    const Start start = best_start(survey, forced_ctf);
    const auto fit = [&](const Evidence& evidence) {
        const Band& band = survey.gallery.band();
        const CtfState ctf = forced_ctf ? *forced_ctf : likeliest_ctf_state(band, evidence, start.contrast);
        return fitted_weighting(band, evidence, ctf, survey.poses.max_shift);
    };

    Weighting weighting = fit(start.evidence);
    for (const size_t size : {trial_size, calibration_sample_size})
        weighting = fit(survey.aligned(size, weighting, quick_effort));
    const size_t level = sufficient_effort(survey, weighting);
    // The quick search's many misses have hidden the finer detail, and it comes back step by step.
    for (int round = 0; level > 0 && round < 2; ++round)
        weighting = fit(survey.aligned(calibration_sample_size, weighting, thorough_efforts.at(level)));
    return {std::move(weighting), level, start.contrast < 0};
}

}  // namespace corral::alignment
