#include "alignment/aligner.h"

#include <fmt/core.h>

#include <algorithm>

#include "alignment/averages.h"
#include "alignment/calibration.h"
#include "alignment/matching.h"
#include "alignment/sample.h"
#include "alignment/selected_images.h"
#include "alignment/significance.h"
#include "core/error.h"
#include "core/parallel.h"
#include "iterative/matcher.h"

namespace corral {
namespace {
using namespace alignment;

constexpr int least_side = 8;
constexpr int least_rings = 4;
/// Neighbouring references of even a fine gallery have nothing in common beyond this many cycles per box.
constexpr int most_rings = 128;
/// With ranking by weight, this many more references than are kept get a weight.
constexpr size_t spare_matches = 3;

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

std::vector<Direction> directions_of(const References& references, const std::vector<size_t>& positions) {
    std::vector<Direction> directions(positions.size());
    if (!references.directions.empty())
        std::ranges::transform(positions, directions.begin(), [&](size_t i) { return references.directions[i]; });
    return directions;
}

void weigh(const ScoreCounts& scores, const References& references, const std::vector<size_t>& usable,
           float pool_angle_degrees, Alignment& alignment) {
    const Significance significance(scores, directions_of(references, usable), pool_angle_degrees);
    const auto weigh_row = [&](size_t row) {
        Match& match = alignment.matches[row];
        match.weight = significance.weight(match.reference, match.weight);
        match.reference = usable[match.reference];
    };
    parallel_for(alignment.matches.size(), weigh_row, 4096);
}

void weigh_two_ways(const ScoreCounts& scores, size_t references, const std::vector<size_t>& usable, PoseSpace poses,
                    Alignment& alignment) {
    const Significance significance(scores);
    const size_t each = alignment.matches_per_particle;
    const size_t particles = alignment.matches.size() / each;
    const size_t rivals = poses.most_matches(particles - alignment.unusable_particles.size());
    const auto candidates = static_cast<float>(poses.most_matches(references - alignment.blank_references.size()));
    const auto weigh_particle = [&](size_t particle) {
        const auto own = std::span(alignment.matches).subspan(particle * each, each);
        const float best = std::ranges::max(own, {}, &Match::weight).weight;
        for (float place = 0; Match & match : own) {
            const float in_particle = match.weight > 0 ? (1 - place++ / candidates) * match.weight / best : 0;
            match.weight = in_particle * significance.weight_among(rivals, match.reference, match.weight);
            match.reference = usable[match.reference];
        }
    };
    parallel_for(particles, weigh_particle, 1024);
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
    return {weighting.transfer, weighting.noise_power,        precision > 0 ? 1 / std::sqrt(precision) : 0,
            weighting.ctf,      calibrated.inverted_contrast, calibrated.effort + 1};
}

/// Each method prepares in its own way; from the matching on, they do the same.
struct Job {
    const DeviceSupplier& devices;
    const Particles& particles;
    const References& references;
    const AlignmentOptions& options;
    const ProgressCallback& progress;
    const Teamwork& teamwork;

    Shape shape = particles.images.shape();
    float half_box = static_cast<float>(box_of(shape)) / 2;
    // Spectra repeat after a whole box, so a shift beyond half of it is a shorter one the other way.
    PoseSpace poses{
        std::min(options.max_shift_px.value_or(static_cast<float>(std::min(shape.width, shape.height)) / 4), half_box),
        options.mirror, options.scoring == Scoring::two_way};
    Alignment alignment = {};
    Stopwatch stopwatch = {};

    void lap(const char* stage) { alignment.times.push_back({stage, stopwatch.lap()}); }
    size_t most_matches() const {
        return poses.most_matches(references.images.size() - alignment.blank_references.size());
    }

    /// Returns how many matches to find for each particle.
    size_t set_aside(const std::vector<size_t>& blank_references) {
        if (blank_references.size() == references.images.size())
            throw InputError(fmt::format("every reference is blank, from {} on", references.images.name(0)));
        alignment.blank_references = blank_references;
        return std::clamp<size_t>(
            std::min(options.keep_best, most_matches()) + (options.rank_by_weight ? spare_matches : 0), 1,
            most_matches());
    }

    void align_exhaustively() {
        const float mask_radius = std::min(options.mask_radius_px.value_or(half_box), half_box);
        const Band band = band_for(shape, options.max_frequency);
        const Harmonics harmonics(references.images, band.rings(), mask_radius);
        const size_t wanted = set_aside(harmonics.blank);
        const std::vector<size_t> sample = choose_sample(particles.images, calibration_sample_size, teamwork.ranks);
        lap("prepare");

        Crew crew(devices(), shape);
        lap("wait for devices");
        const Gallery gallery(crew, SelectedImages(references.images, harmonics.usable), band, harmonics, mask_radius);
        lap("references");

        const Calibrated calibrated = calibrate({crew, teamwork.ranks, gallery, particles, sample, poses}, options.ctf);
        alignment.calibration = summary_of(calibrated);
        lap("calibrate");

        const Matcher matcher(crew, gallery, calibrated.weighting, poses, static_cast<int>(wanted),
                              thorough_efforts.at(calibrated.effort),
                              Consensus(directions_of(references, harmonics.usable)));
        match_and_weigh(crew, harmonics.usable, std::bind_front(&Gallery::images, &gallery), matcher.task(), wanted);
    }

    void align_iteratively() {
        if (options.max_frequency || options.ctf.value_or(CtfState::none) != CtfState::none)
            throw InputError("a CTF and a resolution limit need the exhaustive method");
        Crew crew(devices(), shape);
        lap("wait for devices");
        iterative::Matcher matcher(crew, references.images, poses,
                                   std::min(options.mask_radius_px.value_or(half_box), correlation_radius(shape)));
        const size_t wanted = set_aside(matcher.blank());
        lap("references");

        alignment.calibration.inverted_contrast = matcher.settle_contrast(crew, particles.images, teamwork.ranks);
        lap("calibrate");

        match_and_weigh(crew, positions_below(references.images.size()),
                        std::bind_front(&iterative::Matcher::images, &matcher), matcher.task(wanted), wanted);
    }

    /// `held` are the positions of the references that the matcher holds, and `images` gives their images.
    void match_and_weigh(Crew& crew, const std::vector<size_t>& held,
                         const decltype(ReferenceImages::on_device)& images, const Matcher::Task& matcher,
                         size_t wanted) {
        const bool two_way = options.scoring == Scoring::two_way;
        crew.take_time_shares();
        Ledger ledger = match_all(crew, {held.size(), images, two_way ? correlation_radius(shape) : no_mask}, matcher,
                                  wanted, particles, progress, teamwork);
        // These three overlap, so each is given its share of the workers' time.
        const double seconds = stopwatch.lap();
        const auto [read, search, refine] = crew.take_time_shares();
        alignment.times.insert(
            alignment.times.end(),
            {{"read particles", read * seconds}, {"search", search * seconds}, {"refine", refine * seconds}});

        alignment.matches_per_particle = wanted;
        alignment.matches = std::move(ledger.matches);
        for (size_t i = 0; i < ledger.states.size(); ++i)
            if (ledger.states[i] == ParticleState::unusable) alignment.unusable_particles.push_back(i);
        if (two_way)
            weigh_two_ways(ledger.scores, references.images.size(), held, poses, alignment);
        else
            weigh(ledger.scores, references, held, options.pool_angle_degrees, alignment);
        if (options.rank_by_weight || options.keep_best == 0)
            keep_heaviest(std::min(options.keep_best, wanted), alignment);
        lap("weights");

        if (options.averages) {
            alignment.averages = class_averages(crew, teamwork.ranks, particles, alignment, references.images.size());
            lap("averages");
        }
    }
};

}  // namespace

Alignment align(const DeviceSupplier& devices, const Particles& particles, const References& references,
                const AlignmentOptions& options, const ProgressCallback& progress, const Teamwork& teamwork) {
    check_input(particles, references);
    Job job{devices, particles, references, options, progress, teamwork};
    options.method == Method::iterative ? job.align_iteratively() : job.align_exhaustively();
    return std::move(job.alignment);
}

}  // namespace corral
