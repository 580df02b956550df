#include "iterative/matcher.h"

#include <algorithm>
#include <array>

#include "alignment/poses.h"
#include "alignment/ranking.h"
#include "alignment/sample.h"
#include "alignment/selected_images.h"

namespace corral::iterative {
namespace {
using alignment::Candidate;
using alignment::Levels;
using alignment::ScoreTally;
using alignment::TallyScores;

constexpr std::array first_steps{FirstStep::shift, FirstStep::turn};
constexpr size_t contrast_sample_size = 8;
/// Noise alone moves the summed correlations of the sample by less.
constexpr double clearly_better = 1.1;

/// How the pairs of a batch lie in memory, so that each call of the chains takes a consecutive range of them: by chain,
/// group of particles, reference, hand, and particle within the group.
struct PairOrder {
    size_t particles;
    size_t references;
    size_t hands;
    size_t group;

    size_t size() const { return first_steps.size() * particles * references * hands; }
    size_t group_size(size_t particle) const { return std::min(group, particles - particle / group * group); }
    size_t index(size_t chain, size_t particle, size_t reference, size_t hand) const {
        const size_t within = particle % group;
        return (chain * particles + particle - within) * references * hands +
               (reference * hands + hand) * group_size(particle) + within;
    }
};

std::vector<Transform> starting_transforms(const PairOrder& order) {
    std::vector<Transform> transforms(order.size());
    for (size_t chain = 0; chain < first_steps.size() && order.hands == 2; ++chain)
        for (size_t particle = 0; particle < order.particles; ++particle)
            for (size_t reference = 0; reference < order.references; ++reference)
                transforms[order.index(chain, particle, reference, 1)] = Transform::mirror_x();
    return transforms;
}

void run_chains(Chains& chains, const Pairs& all, const PairOrder& order) {
    const size_t calls = divide_rounding_up(order.references, chains.capacity() / (order.hands * order.group));
    const size_t at_once = divide_rounding_up(order.references, calls);
    for (size_t particle = 0; particle < order.particles; particle += order.group)
        for (size_t reference = 0; reference < order.references; reference += at_once)
            for (size_t chain = 0; chain < first_steps.size(); ++chain) {
                const size_t references = std::min(at_once, order.references - reference);
                const size_t particles = order.group_size(particle);
                const size_t first = order.index(chain, particle, reference, 0);
                chains.run(
                    {all.references.slice(reference, references), all.particles.slice(particle, particles), all.negated,
                     all.transforms + first, all.peaks + first, references * order.hands * particles},
                    first_steps.at(chain));
            }
}

/// At least 0.
float best_score(std::span<const Candidate> candidates) {
    return std::max(std::ranges::max(candidates, {}, &Candidate::score).score, 0.F);
}

}  // namespace

Matcher::Matcher(Crew& crew, const ImageSource& references, alignment::PoseSpace poses, float mask_radius_px)
    : shape_(references.shape()), size_(references.size()), poses_(poses), geometry_(mask_radius_px, poses.max_shift) {
    devices_ = crew.on_each_device([&](const Worker& worker) {
        Backend& queue = worker.queue();
        return OnDevice{{queue, size_ * shape_.pixels()},
                        {queue, size_ * spectrum_shape(geometry_.padded).pixels()},
                        {queue, size_ * geometry_.lags().pixels()},
                        {queue, size_ * geometry_.lags().pixels()},
                        {queue, size_ * spectrum_shape(geometry_.polar).pixels()}};
    });
    capacities_ = crew.on_each_device([&](const Worker& worker) {
        const auto appetite = worker.kernels().appetite();
        const size_t bytes = std::min(appetite.scratch_bytes, worker.queue().free_bytes() / 4 / appetite.queues);
        const size_t pairs = std::max(bytes / Chains::bytes_per_pair(geometry_), hands());
        // Whole particles, so that nearly every call is of one size.
        return pairs > hands() * size_ ? pairs - pairs % (hands() * size_) : pairs;
    });

    const auto task = [&](Worker& worker, Arena& /*arena*/, size_t /*count*/) -> Crew::Job {
        return [&](const Batch& batch) {
            worker.queue().copy(images(worker).image(batch.first), batch.images.data,
                                batch.images.size() * sizeof(float));
            Chains& chains = chains_of(worker);
            for (size_t first = 0; first < batch.count; first += chains.capacity()) {
                const size_t count = std::min(chains.capacity(), batch.count - first);
                chains.prepare(batch.images.slice(first, count), prepared(worker).slice(batch.first + first, count));
            }
            const std::vector<Levels> levels = worker.download(batch.levels, batch.count);
            const std::scoped_lock lock(mutex_);
            for (size_t i = 0; i < batch.count && worker.device_index() == 0; ++i)
                if (levels[i].spread == 0) blank_.push_back(batch.first + i);
        };
    };
    crew.run_on_every_device({references}, task, alignment::no_mask);
    std::ranges::sort(blank_);
}

PreparedReferences Matcher::prepared(const Worker& worker) const {
    const OnDevice& device = devices_[worker.device_index()];
    return {{device.spectra.data(), spectrum_shape(geometry_.padded), size_},
            {device.sums.data(), geometry_.lags(), size_},
            {device.squares.data(), geometry_.lags(), size_},
            {device.rings.data(), spectrum_shape(geometry_.polar), size_}};
}

Chains& Matcher::chains_of(const Worker& worker) {
    std::unique_lock lock(mutex_);
    std::unique_ptr<Chains>& chains = chains_[&worker];
    lock.unlock();
    if (!chains) chains = std::make_unique<Chains>(worker.queue(), geometry_, capacities_[worker.device_index()]);
    return *chains;
}

Matcher::Scorer Matcher::prepare_scorer(Worker& worker, Arena& arena, size_t count) {
    const PairOrder order{count, size_, hands(),
                          std::max<size_t>(capacities_[worker.device_index()] / (hands() * size_), 1)};
    auto* transforms = arena.take<Transform>(order.size());
    auto* peaks = arena.take<float>(order.size());
    return [=, this, &worker](const Batch& batch, bool negated) {
        worker.upload(transforms, starting_transforms(order));
        run_chains(chains_of(worker), {prepared(worker), batch.images, negated, transforms, peaks}, order);
        const std::vector<Transform> found = worker.download(transforms, order.size());
        const std::vector<float> correlations = worker.download(peaks, order.size());

        std::vector<Candidate> candidates;
        for (size_t particle = 0; particle < count; ++particle)
            for (uint32_t reference = 0; reference < size_; ++reference) {
                if (std::ranges::binary_search(blank_, reference)) continue;
                for (size_t hand = 0; hand < hands(); ++hand) {
                    const size_t best =
                        std::max(order.index(0, particle, reference, hand), order.index(1, particle, reference, hand),
                                 [&](size_t one, size_t other) { return correlations[one] < correlations[other]; });
                    candidates.push_back(alignment::candidate_of({reference, pose_aligned_by(found[best])}));
                    candidates.back().score = correlations[best];
                }
            }
        return candidates;
    };
}

bool Matcher::settle_contrast(Crew& crew, const ImageSource& particles, const Ranks& ranks) {
    const std::vector<size_t> chosen = alignment::choose_sample(particles, contrast_sample_size, ranks);
    const alignment::SelectedImages sample(particles, chosen);
    std::array<double, 2> totals{};
    crew.run({sample}, [&](Worker& worker, Arena& arena, size_t count) -> Crew::Job {
        return [&, score = prepare_scorer(worker, arena, count)](const Batch& batch) {
            for (const bool negated : {false, true}) {
                const std::vector<Candidate> candidates = score(batch, negated);
                const size_t each = hands() * usable();
                const std::scoped_lock lock(mutex_);
                for (size_t i = 0; i < batch.count; ++i)
                    totals.at(negated ? 1 : 0) += best_score(std::span(candidates).subspan(i * each, each));
            }
        };
    });
    return negated_ = totals[1] > clearly_better * totals[0];
}

alignment::Matcher::Job Matcher::prepare(size_t keep, Worker& worker, Arena& arena, size_t count) {
    const size_t each = hands() * usable();
    auto* kept = arena.take<Candidate>(count * keep);
    auto* tallied = arena.take<TallyScores::Score>(count * each);
    return [=, this, &worker, score = prepare_scorer(worker, arena, count)](const Batch& batch, ScoreTally tally) {
        std::vector<Candidate> candidates = score(batch, negated_);
        worker.book(alignment::Activity::search);
        alignment::BatchMatches found;
        found.levels = worker.download(batch.levels, batch.count);
        std::vector<TallyScores::Score> scores;
        const size_t together = poses_.mirrors_apart ? 1 : hands();
        for (size_t i = 0; i < batch.count; ++i) {
            const auto own = std::span(candidates).subspan(i * each, each);
            found.search_scores.push_back(best_score(own));
            for (size_t first = 0; first < each && found.levels[i].spread > 0; first += together)
                scores.push_back({own[first].reference, ScoreTally::level(best_score(own.subspan(first, together)))});
        }
        worker.upload(tallied, scores);
        worker.run(TallyScores{1, tallied, scores.size(), tally});

        found.candidates = alignment::Ranking(std::move(candidates), batch.count)
                               .leaders(keep, poses_.mirrors_apart ? 0 : static_cast<int>(size_));
        // As the other method has it: the square of the correlation, in standard deviations of white noise.
        const float area = chains_of(worker).mask_area();
        for (Candidate& candidate : found.candidates)
            candidate.signal = candidate.score = candidate.score > 0 ? area * candidate.score * candidate.score : 0;
        worker.upload(kept, found.candidates);
        found.on_device = kept;
        return found;
    };
}

}  // namespace corral::iterative
