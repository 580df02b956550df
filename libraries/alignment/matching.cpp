#include "alignment/matching.h"

#include <algorithm>
#include <mutex>

#include "alignment/poses.h"
#include "alignment/selected_images.h"

namespace corral::alignment {
namespace {

/// A row's search score is its particle's best, scaled by how the refined scores compare.
void record(const BatchMatches& found, std::span<const float> correlations, std::span<const size_t> particles,
            Ledger& ledger) {
    const size_t kept = ledger.matches_per_particle();
    for (size_t i = 0; i < particles.size(); ++i) {
        const bool usable = found.levels[i].spread > 0;
        ledger.states[particles[i]] = usable ? ParticleState::matched : ParticleState::unusable;
        if (!usable) continue;
        const float best =
            std::ranges::max(std::span(found.candidates).subspan(i * kept, kept), {}, &Candidate::signal).signal;
        for (size_t place = 0; place < kept; ++place) {
            const Candidate& candidate = found.candidates[i * kept + place];
            const float share = best > 0 ? std::sqrt(std::clamp(candidate.signal / best, 0.F, 1.F)) : 0;
            ledger.matches[particles[i] * kept + place] = {candidate.reference, pose_of(candidate),
                                                           correlations[i * kept + place], candidate.score,
                                                           share * found.search_scores[i]};
        }
    }
}

/// Gives every rank the rows that the others have filled.
template <typename T>
void pool_rows(const Ranks& ranks, std::span<const size_t> own, std::span<const size_t> everyones, size_t length,
               std::vector<T>& rows) {
    std::vector<T> packed(own.size() * length);
    for (size_t i = 0; i < own.size(); ++i) std::copy_n(&rows[own[i] * length], length, &packed[i * length]);
    packed = ranks.concatenate<T>(packed);
    for (size_t i = 0; i < everyones.size(); ++i)
        std::copy_n(&packed[i * length], length, &rows[everyones[i] * length]);
}

std::vector<size_t> waiting_in(const Ledger& ledger) {
    std::vector<size_t> waiting;
    for (size_t i = 0; i < ledger.states.size(); ++i)
        if (ledger.states[i] == ParticleState::waiting) waiting.push_back(i);
    return waiting;
}

/// Says whether there was a checkpoint.
bool restore(const Teamwork& teamwork, Ledger& ledger) {
    uint32_t restored = teamwork.ranks.index() == 0 && teamwork.checkpoints->restore(ledger) ? 1 : 0;
    teamwork.ranks.keep_highest({&restored, 1});
    if (restored == 0) return false;
    Ledger::each_part(ledger, [&](auto part) { teamwork.ranks.broadcast(std::as_writable_bytes(part), 0); });
    return true;
}

struct Stint {
    Crew& crew;
    const ReferenceImages& references;
    const Matcher::Task& matcher;
    const Particles& particles;
    const Ranks& ranks;

    /// `report` is told how many of this rank's particles are done.
    void run(std::span<const size_t> own, double seconds, const ProgressCallback& report, Ledger& ledger) const {
        ScoreCounts scores(references.count);
        const auto tallies = crew.on_each_device([&](const Worker& worker) {
            return std::pair{Buffer<uint32_t>(worker.queue(), scores.counts),
                             Buffer<uint32_t>(worker.queue(), scores.highest)};
        });
        const size_t kept = ledger.matches_per_particle();
        std::mutex mutex;
        size_t done = 0;
        const auto task = [&](Worker& worker, Arena& arena, size_t count) -> Crew::Job {
            auto* correlations = arena.take<float>(count * kept);
            return [&, correlations, match = matcher(worker, arena, count)](const Batch& batch) {
                const auto& [counts, highest] = tallies[worker.device_index()];
                const BatchMatches found = match(batch, {counts.data(), highest.data()});
                worker.run(Correlate{batch.count * kept, batch.images, references.on_device(worker), found.on_device,
                                     static_cast<int>(kept), correlations, references.radius});
                record(found, worker.download(correlations, batch.count * kept), own.subspan(batch.first, batch.count),
                       ledger);
                worker.book(Activity::refine);
                const std::scoped_lock lock(mutex);
                report(done += batch.count);
            };
        };
        crew.run(SelectedParticles(particles, own).particles(), task, seconds);

        for (const auto& [counts, highest] : tallies) scores.add(counts.download(), highest.download());
        ranks.add(scores.counts);
        ranks.keep_highest(scores.highest);
        ledger.scores.add(scores.counts, scores.highest);
        if (ranks.count() == 1) return;
        const std::vector<size_t> everyones = ranks.concatenate(own.first(done));
        pool_rows(ranks, own.first(done), everyones, 1, ledger.states);
        pool_rows(ranks, own.first(done), everyones, kept, ledger.matches);
    }
};

}  // namespace

Ledger match_all(Crew& crew, const ReferenceImages& references, const Matcher::Task& matcher, size_t per_particle,
                 const Particles& particles, const ProgressCallback& progress, const Teamwork& teamwork) {
    const size_t total = particles.images.size();
    const auto& [ranks, checkpoints] = teamwork;
    Ledger ledger(total, per_particle, references.count);
    bool has_checkpoint = checkpoints != nullptr && restore(teamwork, ledger);
    const Stint stint{crew, references, matcher, particles, ranks};
    const double between_saves = checkpoints != nullptr ? checkpoints->seconds_between_saves(ledger) : Crew::forever;

    // Ranks differ in speed. With stints of half the time that is left, the quick ones do not run out of work.
    constexpr double shortest_stint = 0.25;
    double stint_seconds = ranks.count() > 1 ? shortest_stint : Crew::forever;
    size_t reported = 0;
    Stopwatch since_save;
    for (std::vector<size_t> waiting = waiting_in(ledger); !waiting.empty();) {
        const std::span<const size_t> own = teamwork.ranks.share_of<const size_t>(waiting);
        const size_t were_waiting = waiting.size();
        // The other ranks are taken to keep pace.
        const auto report = [&](size_t done) {
            reported = std::max(reported, total - were_waiting + done * were_waiting / own.size());
            if (progress) progress(reported);
        };
        const Stopwatch stopwatch;
        stint.run(own, std::min(stint_seconds, between_saves), report, ledger);
        waiting = waiting_in(ledger);
        const double seconds_left = stopwatch.seconds() * static_cast<double>(waiting.size()) /
                                    static_cast<double>(were_waiting - waiting.size());
        if (ranks.count() > 1) stint_seconds = std::max(seconds_left / 2, shortest_stint);

        const bool is_due = waiting.empty() ? has_checkpoint : since_save.seconds() >= between_saves;
        if (checkpoints == nullptr || ranks.index() != 0 || !is_due) continue;
        checkpoints->save(ledger);
        has_checkpoint = true;
        since_save.lap();
    }
    return ledger;
}

}  // namespace corral::alignment
