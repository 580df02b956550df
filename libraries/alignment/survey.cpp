#include "alignment/survey.h"

#include <algorithm>

#include "alignment/median.h"
#include "alignment/selected_images.h"

namespace corral::alignment {
namespace {

struct Finding {
    Candidate best;
    Levels levels;
};

std::span<const size_t> leading(const Survey& survey, size_t count) {
    return survey.sample.first(std::min(count, survey.sample.size()));
}

/// Drops the particles whose power spectra are far from the usual one: ice, carbon and other junk.
void keep_typical(const Band& band, const std::vector<RingSums>& sums, std::vector<size_t>& particles) {
    constexpr size_t enough_particles = 16;
    constexpr float most_of_median = 3;
    if (particles.size() < enough_particles) return;
    std::vector<float> misfits(sums.size() / band.rings());
    std::vector<float> values(particles.size());
    for (int ring = 1; ring < band.rings(); ++ring) {
        const auto power = [&](size_t i) { return sums[i * band.rings() + ring].particle_power + 1; };
        std::ranges::transform(particles, values.begin(), power);
        const float usual = median_of(values);
        // Minus the log-likelihood of the usual power, less that of the particle's own.
        for (const size_t i : particles)
            misfits[i] +=
                static_cast<float>(band.points_in(ring)) * (power(i) / usual - 1 - std::log(power(i) / usual));
    }
    std::ranges::transform(particles, values.begin(), [&](size_t i) { return misfits[i]; });
    const float most = most_of_median * median_of(values) + 1;
    std::erase_if(particles, [&](size_t i) { return misfits[i] > most; });
}

Evidence gather(const Survey& survey, std::span<const size_t> own, const Matcher::Task& matcher) {
    const Gallery& gallery = survey.gallery;
    const int rings = gallery.band().rings();
    std::vector<RingSums> sums(own.size() * rings);
    std::vector<Finding> findings(own.size());
    const auto task = [&](Worker& worker, Arena& arena, size_t count) -> Crew::Job {
        auto* on_device = arena.take<RingSums>(count * rings);
        return [&, on_device, match = matcher(worker, arena, count)](const Batch& batch) {
            const BatchMatches found = match(batch, {});
            worker.run(CompareRings{batch.count * rings, found.spectra, gallery.spectra(worker),
                                    gallery.band(worker, rings), batch.ctfs, found.on_device, on_device});
            std::ranges::copy(worker.download(on_device, batch.count * rings), &sums[batch.first * rings]);
            for (size_t i = 0; i < batch.count; ++i) findings[batch.first + i] = {found.candidates[i], found.levels[i]};
        };
    };
    survey.crew.run(SelectedParticles(survey.particles, own).particles(), task);
    sums = survey.ranks.concatenate<RingSums>(sums);
    findings = survey.ranks.concatenate<Finding>(findings);

    std::vector<size_t> usable = positions_below(findings.size());
    std::erase_if(usable, [&](size_t i) { return findings[i].levels.spread == 0; });
    keep_typical(gallery.band(), sums, usable);

    // Always in the sample's order, so that the rounding is the same.
    Evidence evidence;
    evidence.rings.resize(rings);
    for (const size_t i : usable) {
        evidence.poses.push_back(findings[i].best);
        for (int ring = 0; ring < rings; ++ring) evidence.rings[ring] += sums[i * rings + ring];
    }
    return evidence;
}

}  // namespace

Evidence Survey::unaligned(size_t count) const {
    const SpectrumLayout layout{gallery.band().box, gallery.band().rings() - 1};
    const std::span<const size_t> all = leading(*this, count);
    const std::span<const size_t> own = ranks.share_of(all);
    return gather(*this, own, [&](Worker& worker, Arena& arena, size_t batch_size) -> Matcher::Job {
        auto* scratch = arena.take<std::byte>(batch_size * worker.transform(layout).scratch_bytes());
        const SpectraView spectra{arena.take<Complex>(batch_size * layout.size()), layout};
        auto* on_device = arena.take<Candidate>(batch_size);
        return [&, scratch, spectra, on_device](const Batch& batch, ScoreTally /*unused*/) {
            std::vector<Candidate> arbitrary(batch.count);
            for (size_t i = 0; i < batch.count; ++i)
                arbitrary[i].reference = (&own[batch.first + i] - all.data()) * gallery.size() / all.size();
            worker.upload(on_device, arbitrary);
            worker.transform(layout).run(cleaned(worker, batch, Subject::particles).images, scratch, spectra.data);
            return BatchMatches{arbitrary, {}, worker.download(batch.levels, batch.count), on_device, spectra};
        };
    });
}

Evidence Survey::aligned(size_t count, const Weighting& weighting, const Effort& effort) const {
    const Matcher matcher(crew, gallery, weighting, poses, 1, effort, Consensus(), gallery.band().rings());
    return gather(*this, ranks.share_of(leading(*this, count)), matcher.task());
}

}  // namespace corral::alignment
