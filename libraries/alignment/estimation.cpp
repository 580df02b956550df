#include "alignment/estimation.h"

#include <algorithm>
#include <array>
#include <cfloat>

#include "alignment/median.h"

namespace corral::alignment {
namespace {

/// One ring's evidence under one CTF state, with m = c r.
struct Ring {
    float values;  ///< how many complex numbers the sums hold
    float particle_power;
    float overlap;
    float model_power;
    float ctf_squared;

    float mean_power() const { return particle_power / std::max(values, 1.F); }
    float residual(float transfer) const {
        return particle_power - 2 * transfer * overlap + transfer * transfer * model_power;
    }
};

std::vector<Ring> rings_under(const Band& band, const Evidence& evidence, CtfState ctf) {
    std::vector<Ring> rings;
    for (int ring = 0; ring < band.rings(); ++ring) {
        const RingSums& sums = evidence.rings[ring];
        const auto values = static_cast<float>(evidence.poses.size() * band.points_in(ring));
        if (ctf == CtfState::none)
            rings.push_back({values, sums.particle_power, sums.overlap, sums.reference_power, values});
        else
            rings.push_back({values, sums.particle_power,
                             ctf == CtfState::raw ? sums.raw_overlap : sums.flipped_overlap, sums.filtered_power,
                             sums.ctf_squared});
    }
    return rings;
}

/// The mean power that is left in each ring once the model is taken away.
std::vector<float> noise_power(const std::vector<Ring>& rings, const std::vector<float>& transfer) {
    constexpr float enough_values = 64;  // a ring with fewer borrows from its neighbours
    // Without a floor, noise-free or filtered images would give rounding errors the weight of signal.
    constexpr float floor_of_mean = 1e-2F;
    float power = 0;
    float values = 0;
    for (const Ring& ring : rings) {
        power += ring.particle_power;
        values += ring.values;
    }
    const float floor = power > 0 ? floor_of_mean * power / values : 1;
    const int count = static_cast<int>(rings.size());
    std::vector<float> noise(count);
    for (int centre = 0; centre < count; ++centre) {
        float residual = rings[centre].residual(transfer[centre]);
        float pooled = rings[centre].values;
        for (int distance = 1; pooled < enough_values && distance < count; ++distance)
            for (const int ring : {centre - distance, centre + distance}) {
                if (ring < 0 || ring >= count) continue;
                residual += rings[ring].residual(transfer[ring]);
                pooled += rings[ring].values;
            }
        noise[centre] = std::max(residual / std::max(pooled, 1.F), floor);
    }
    return noise;
}

/// Where the particles have their power: a filter may have emptied rings at either end.
struct PassBand {
    explicit PassBand(const std::vector<Ring>& rings) {
        constexpr size_t telling_rings = 12;
        std::vector<float> powers;
        for (size_t k = 1; k < std::min(rings.size(), telling_rings + 1); ++k) powers.push_back(rings[k].mean_power());
        typical_power = median_of(powers);
        while (powers[first_ring - 1] < typical_power / 2) ++first_ring;
    }

    int first_ring = 1;
    float typical_power = 0;
};

Weighting weighting_from(const std::vector<Ring>& rings, const Evidence& evidence, CtfState ctf,
                         std::vector<float> transfer, std::vector<float> noise) {
    Weighting weighting;
    weighting.transfer = std::move(transfer);
    weighting.noise_power = std::move(noise);
    weighting.ctf = ctf;
    const auto particles = static_cast<float>(std::max<size_t>(evidence.poses.size(), 1));
    for (int i = 0; const Ring& ring : rings) {
        const float gain = weighting.gain(i++);
        weighting.ctf_squared.push_back(ring.values > 0 ? ring.ctf_squared / ring.values : 1);
        weighting.signal.push_back(gain * gain * ring.model_power / particles);
    }
    return weighting;
}

/// Blurs the transfer function by the poses' uncertainty, so that the rings lose a set amount of z^2 for each particle.
/// Five fitted numbers find 2.5 of it in pure noise, mostly in the outer rings, and that bias has to go. A further blur
/// averages the likelihood over nearby poses, which gave the most right poses at a total of 4 to 9.
void blur_by_uncertainty(const std::vector<Ring>& rings, const std::vector<float>& noise, size_t particles,
                         std::vector<float>& transfer) {
    constexpr float lost_signal = 6;
    float bend = FLT_MIN;
    for (size_t k = 0; k < rings.size(); ++k)
        bend += 2 * transfer[k] * transfer[k] * rings[k].model_power / noise[k] * static_cast<float>(k * k);
    // With no signal at all, the blur must still leave the lowest rings standing.
    const float blur = std::min(lost_signal * static_cast<float>(particles) / bend, 0.1F);
    for (size_t k = 0; k < rings.size(); ++k) transfer[k] /= 1 + blur * static_cast<float>(k * k);
}

ShiftPrior shift_prior(const std::vector<Candidate>& poses, float max_shift, int box) {
    constexpr size_t enough_particles = 16;
    constexpr float far_off_fraction = 0.02F;
    if (poses.size() < enough_particles) return {};
    std::vector<float> squared_shifts(poses.size());
    std::ranges::transform(poses, squared_shifts.begin(),
                           [](const Candidate& c) { return c.shift_x * c.shift_x + c.shift_y * c.shift_y; });
    // The search's grid of shifts cannot resolve a narrower prior.
    const float least_sigma = static_cast<float>(box) / 128;
    const float variance = std::max(median_of(squared_shifts) / std::log(4.F), least_sigma * least_sigma);
    // Where the Gaussian sinks below an even spread of the far-off particles over all allowed shifts.
    return {1 / variance, std::log(1 + max_shift * max_shift / (2 * variance * far_off_fraction))};
}

}  // namespace

Weighting first_weighting(const Band& band, const Evidence& evidence, CtfState ctf, float contrast) {
    const std::vector<Ring> rings = rings_under(band, evidence, ctf);
    std::vector<float> noise = noise_power(rings, std::vector<float>(rings.size()));
    const PassBand passed(rings);
    // The signal is at most all of the particles' power. That bound is tightest at low frequencies, so they set the
    // level.
    std::vector<float> transfer;
    transfer.reserve(rings.size());
    for (const Ring& ring : rings)
        transfer.push_back(
            ring.particle_power > 0 && ring.model_power > 0 ? std::sqrt(ring.particle_power / ring.model_power) : 1);
    const float level = median_of(
        {transfer.begin() + passed.first_ring, transfer.begin() + std::min(band.rings(), passed.first_ring + 5)});
    // A filter that has taken a ring's noise has taken its signal too, so a quiet ring earns no more weight.
    for (size_t k = 0; k < rings.size(); ++k) {
        const float own_power = rings[k].mean_power();
        const float filter = own_power < passed.typical_power ? std::sqrt(own_power / passed.typical_power) : 1;
        transfer[k] = contrast * std::min(transfer[k], level * filter);
    }
    return weighting_from(rings, evidence, ctf, std::move(transfer), std::move(noise));
}

CtfState likeliest_ctf_state(const Band& band, const Evidence& evidence, float contrast) {
    // A transfer function that was free in every ring could stand in for the CTF of particles of one defocus.
    constexpr int rings_per_value = 4;
    const auto explained = [&](CtfState ctf) {
        const std::vector<Ring> rings = rings_under(band, evidence, ctf);
        const std::vector<float> power = noise_power(rings, std::vector<float>(rings.size()));
        float total = 0;
        for (int first = PassBand(rings).first_ring; first < band.rings(); first += rings_per_value) {
            float overlap = 0;
            float model_power = FLT_MIN;
            for (int ring = first; ring < std::min(first + rings_per_value, band.rings()); ++ring) {
                overlap += contrast * rings[ring].overlap / power[ring];
                model_power += rings[ring].model_power / power[ring];
            }
            if (overlap > 0) total += overlap * overlap / model_power;
        }
        return total;
    };
    constexpr std::array states{CtfState::none, CtfState::flipped, CtfState::raw};
    return *std::ranges::max_element(states, {}, explained);
}

Weighting fitted_weighting(const Band& band, const Evidence& evidence, CtfState ctf, float max_shift) {
    const std::vector<Ring> rings = rings_under(band, evidence, ctf);
    const std::vector<float> power = noise_power(rings, std::vector<float>(rings.size()));
    // Each ring counts towards the common level by the signal that it holds.
    float weighted = 0;
    float signal = 0;
    for (int i = 0; const Ring& ring : rings) {
        const float own = ring.model_power > 0 ? ring.overlap / ring.model_power : 0;
        const float own_signal = own * ring.overlap / power[i++];
        weighted += own_signal * own;
        signal += own_signal;
    }
    const float level = weighted != 0 ? weighted / signal : 1;

    // Each ring's value is drawn towards the common level, as by a Gaussian prior of half that level's width.
    std::vector<float> transfer;
    for (int i = 0; const Ring& ring : rings) {
        const float prior_weight = 2 * power[i++] / (level * level);
        transfer.push_back((ring.overlap + prior_weight * level) / (ring.model_power + prior_weight));
    }
    std::vector<float> noise = noise_power(rings, transfer);
    blur_by_uncertainty(rings, noise, evidence.poses.size(), transfer);
    Weighting weighting = weighting_from(rings, evidence, ctf, std::move(transfer), std::move(noise));
    weighting.prior = shift_prior(evidence.poses, max_shift, band.box);
    return weighting;
}

}  // namespace corral::alignment
