#include "alignment/aligner.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <mutex>

#include "alignment/averages.h"
#include "alignment/calibration.h"
#include "alignment/matcher.h"
#include "alignment/poses.h"
#include "alignment/sample.h"
#include "alignment/selected_images.h"
#include "alignment/significance.h"
#include "core/error.h"
#include "core/parallel.h"

namespace corral {
namespace {
using namespace alignment;

constexpr int least_side = 8;
constexpr int least_rings = 4;
/// Neighbouring references of even a fine gallery have nothing in common beyond this many cycles per box.
constexpr int most_rings = 128;
/// With ranking by weight, this many more references than are kept get a weight.
constexpr size_t spare_matches = 3;

class Stopwatch {
public:
    explicit Stopwatch(std::vector<StageTime>& times) : times_(times) {}

    void lap(const char* stage) {
        const auto now = std::chrono::steady_clock::now();
        times_.push_back({stage, std::chrono::duration<double>(now - std::exchange(start_, now)).count()});
    }

private:
    std::vector<StageTime>& times_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

void check_input(const Particles& particles, const References& references) {
    if (particles.images.size() == 0) throw InputError("there are no particles");
    if (references.images.size() == 0) throw InputError("there are no references");
    const Shape shape = particles.images.shape();
    if (references.images.shape() != shape)
        throw InputError(fmt::format("{} is {} px, but the reference {} is {}", particles.images.name(0),
                                     to_string(shape), references.images.name(0),
                                     to_string(references.images.shape())));
    if (std::min(shape.width, shape.height) < least_side)
        throw InputError(fmt::format("{} is {} px; alignment needs {} or more a side", particles.images.name(0),
                                     to_string(shape), least_side));
    if (!particles.ctfs.empty() && particles.ctfs.size() != particles.images.size())
        throw InputError(fmt::format("{} CTFs for {} particles", particles.ctfs.size(), particles.images.size()));
    if (!references.directions.empty() && references.directions.size() != references.images.size())
        throw InputError(
            fmt::format("{} directions for {} references", references.directions.size(), references.images.size()));
}

Band band_for(Shape shape, std::optional<float> max_frequency) {
    const int box = box_of(shape);
    const int rings = std::min(box / 2, most_rings);
    if (!max_frequency) return {box, rings};
    const auto allowed = static_cast<int>(std::min(*max_frequency, 1.F) * static_cast<float>(box)) + 1;
    if (allowed < least_rings)
        throw InputError(fmt::format("the resolution limit leaves {} cycles per box; alignment needs {}", allowed - 1,
                                     least_rings - 1));
    return {box, std::min(rings, allowed)};
}

/// Fills the alignment's matches. Until they are weighed, `weight` holds a search score and `reference` counts among
/// the usable references. A row's search score is its particle's best, scaled by how the refined scores compare.
ScoreCounts match_all(Crew& crew, const Gallery& gallery, const Matcher& matcher, const Particles& particles,
                      Alignment& alignment, const ProgressCallback& progress) {
    ScoreCounts scores(gallery.size());
    const auto tallies = crew.on_each_device([&](const Worker& worker) {
        return std::pair{Buffer<uint32_t>(worker.queue(), scores.counts),
                         Buffer<uint32_t>(worker.queue(), scores.highest)};
    });
    const size_t kept = alignment.matches_per_particle;
    alignment.matches.resize(particles.images.size() * kept);
    std::mutex mutex;
    size_t done = 0;

    crew.run(particles, [&](Worker& worker, Arena& arena, size_t count) -> Crew::Job {
        auto* on_device = arena.take<float>(count * kept);
        return [&, on_device, match = matcher.prepare(worker, arena, count)](const Batch& batch) {
            const auto& [counts, highest] = tallies[worker.device_index()];
            const BatchMatches found = match(batch, {counts.data(), highest.data()});
            worker.run(Correlate{batch.count * kept, batch.images, gallery.images(worker), found.on_device,
                                 static_cast<int>(kept), on_device});
            const std::vector<float> correlations = worker.download(on_device, batch.count * kept);
            for (size_t row = 0; row < correlations.size(); ++row) {
                const size_t particle = row / kept;
                if (found.levels[particle].spread == 0) continue;
                const Candidate& candidate = found.candidates[row];
                const float best = found.candidates[particle * kept].signal;
                const float share = best > 0 ? std::sqrt(std::min(candidate.signal / best, 1.F)) : 0;
                alignment.matches[batch.first * kept + row] = {candidate.reference, pose_of(candidate),
                                                               correlations[row], candidate.score,
                                                               share * found.search_scores[particle]};
            }
            const std::scoped_lock lock(mutex);
            for (size_t i = 0; i < batch.count; ++i)
                if (found.levels[i].spread == 0) alignment.unusable_particles.push_back(batch.first + i);
            done += batch.count;
            if (progress) progress(done);
        };
    });

    std::ranges::sort(alignment.unusable_particles);
    for (const auto& [counts, highest] : tallies) scores.add(counts.download(), highest.download());
    return scores;
}

void weigh(const ScoreCounts& scores, const References& references, const std::vector<size_t>& usable,
           float pool_angle_degrees, Alignment& alignment) {
    std::vector<Direction> directions(usable.size());
    if (!references.directions.empty())
        std::ranges::transform(usable, directions.begin(), [&](size_t i) { return references.directions[i]; });
    const Significance significance(scores, directions, pool_angle_degrees);
    parallel_for(
        alignment.matches.size(),
        [&](size_t row) {
            Match& match = alignment.matches[row];
            match.weight = significance.weight(match.reference, match.weight);
            match.reference = usable[match.reference];
        },
        4096);
}

void keep_heaviest(size_t keep, Alignment& alignment) {
    const size_t had = std::exchange(alignment.matches_per_particle, keep);
    const size_t particles = alignment.matches.size() / had;
    for (size_t particle = 0; particle < particles; ++particle) {
        const auto own = std::span(alignment.matches).subspan(particle * had, had);
        std::ranges::stable_sort(own, std::greater{}, &Match::weight);
        for (size_t i = 0; i < keep; ++i) alignment.matches[particle * keep + i] = own[i];
    }
    alignment.matches.resize(particles * keep);
}

Calibration summary_of(const Calibrated& calibrated) {
    const Weighting& weighting = calibrated.weighting;
    const float precision = weighting.prior.precision;
    return {weighting.transfer, weighting.noise_power, precision > 0 ? 1 / std::sqrt(precision) : 0, weighting.ctf,
            calibrated.inverted_contrast};
}

}  // namespace

Alignment align(const DeviceSupplier& devices, const Particles& particles, const References& references,
                const AlignmentOptions& options, const ProgressCallback& progress) {
    check_input(particles, references);
    const Shape shape = particles.images.shape();
    const auto shorter_side = static_cast<float>(std::min(shape.width, shape.height));
    const float half_box = static_cast<float>(box_of(shape)) / 2;
    // Spectra repeat after a whole box, so a shift beyond half of it is a shorter one the other way.
    const PoseSpace poses{std::min(options.max_shift_px.value_or(shorter_side / 4), half_box), options.mirror};
    const float mask_radius = std::min(options.mask_radius_px.value_or(half_box), half_box);
    Alignment alignment;
    Stopwatch stopwatch(alignment.times);

    const Band band = band_for(shape, options.max_frequency);
    const Harmonics harmonics(references.images, band.rings(), mask_radius);
    if (harmonics.usable.empty())
        throw InputError(fmt::format("every reference is blank, from {} on", references.images.name(0)));
    alignment.blank_references = harmonics.blank;
    const std::vector<size_t> sample = choose_sample(particles.images, calibration_sample_size);
    stopwatch.lap("prepare");

    Crew crew(devices(), shape);
    stopwatch.lap("wait for devices");
    const Gallery gallery(crew, SelectedImages(references.images, harmonics.usable), band, harmonics, mask_radius);
    stopwatch.lap("references");

    const Calibrated calibrated = calibrate(crew, gallery, particles, sample, poses, options.ctf);
    alignment.calibration = summary_of(calibrated);
    stopwatch.lap("calibrate");

    const size_t keep = std::min(options.keep_best, harmonics.usable.size());
    alignment.matches_per_particle =
        std::clamp<size_t>(keep + (options.rank_by_weight ? spare_matches : 0), 1, harmonics.usable.size());
    const Matcher matcher(crew, gallery, calibrated.weighting, poses, static_cast<int>(alignment.matches_per_particle),
                          Effort::thorough);
    const ScoreCounts scores = match_all(crew, gallery, matcher, particles, alignment, progress);
    stopwatch.lap("search and refine");

    weigh(scores, references, harmonics.usable, options.pool_angle_degrees, alignment);
    if (options.rank_by_weight || keep == 0) keep_heaviest(keep, alignment);
    stopwatch.lap("weights");

    if (options.averages) {
        alignment.averages = class_averages(crew, particles, alignment, references.images.size());
        stopwatch.lap("averages");
    }
    return alignment;
}

}  // namespace corral
