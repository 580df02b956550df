#pragma once

#include "alignment/aligner.h"
#include "alignment/significance.h"

namespace corral::alignment {

enum class ParticleState : uint8_t { waiting, matched, unusable };

/// What matching has found so far. In its matches, `reference` counts among the references that are not blank, and
/// `weight` holds a search score, because weights need every particle's scores.
struct Ledger {
    Ledger(size_t particles, size_t per_particle, size_t references)
        : states(particles), matches(particles * per_particle), scores(references) {}

    size_t matches_per_particle() const { return matches.size() / states.size(); }

    /// Calls `visit` with a span of each of its arrays.
    template <typename Self, typename Visit>
    static void each_part(Self& ledger, const Visit& visit) {
        visit(std::span(ledger.states));
        visit(std::span(ledger.matches));
        visit(std::span(ledger.scores.counts));
        visit(std::span(ledger.scores.highest));
    }

    std::vector<ParticleState> states;
    std::vector<Match> matches;
    ScoreCounts scores;
};

/// Keeps a ledger from one run to the next. Only the first rank restores and saves.
class Checkpoints {
public:
    virtual ~Checkpoints() = default;

    virtual double seconds_between_saves(const Ledger& ledger) const = 0;
    /// Fills a new ledger with what was saved, and says whether it did.
    virtual bool restore(Ledger& ledger) = 0;
    virtual void save(const Ledger& ledger) = 0;
};

}  // namespace corral::alignment
