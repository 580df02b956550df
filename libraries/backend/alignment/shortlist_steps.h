#pragma once

#include <bit>

#include "backend/alignment/search.h"

namespace corral::alignment {

/// Fills SearchBatch::inverse_power; it is 0 for an unusable particle. One job per particle.
struct InvertPower {
    static constexpr int team_size = 32;
    size_t jobs;
    const float* ring_power;
    int stride;
    int rings;
    float* inverse_power;

    template <typename Team>
    HOST_DEVICE void operator()(size_t job, const Team& team) const {
        float power = 0;
        for (int ring = team.lane(); ring < rings; ring += Team::size) power += ring_power[job * stride + ring];
        team.sum(power);
        if (team.lane() == 0) inverse_power[job] = power > 1e-20F ? 1 / power : 0;
    }
};

/// For each reference, how the search scores of all particles are spread over [0, 1]. Queues of a device share one.
struct ScoreTally {
    static constexpr int bins = 1024;

    uint32_t* counts = nullptr;   ///< [reference][bin]
    uint32_t* highest = nullptr;  ///< for each reference, as a level

    static constexpr float levels = 1U << 24U;
    HOST_DEVICE static uint32_t level(float score) {
        return static_cast<uint32_t>(smaller(score * levels, levels - 1));
    }
    HOST_DEVICE static uint32_t bin(uint32_t level) { return level / (static_cast<uint32_t>(levels) / bins); }

    template <typename Team>
    HOST_DEVICE void add(const Team& team, size_t reference, uint32_t level) const {
        team.shared_add(counts[reference * bins + bin(level)], 1U);
        team.shared_max(highest[reference], level);
    }
};

/// Tallies scores that were found some other way than by Shortlist. One job in all.
struct TallyScores {
    struct Score {
        uint32_t reference;
        uint32_t level;
    };

    static constexpr int team_size = 256;
    size_t jobs;
    const Score* scores;
    size_t count;
    ScoreTally tally;

    template <typename Team>
    HOST_DEVICE void operator()(size_t /*job*/, const Team& team) const {
        for (size_t i = team.lane(); i < count; i += Team::size) tally.add(team, scores[i].reference, scores[i].level);
    }
};

/// Picks each particle's best templates, in no particular order, and tallies its search scores. One job per particle.
/// A search score is the correlation of the whitened particle and template in the band that is searched.
struct Shortlist {
    static constexpr int team_size = 128;
    size_t jobs;
    SearchBatch batch;
    SearchTables tables;
    const float* ring_ctf_squared;  ///< WhitenedParticles'
    int stride;
    int rings;
    const float* ring_energy;  ///< [ring][reference]: times ring_ctf_squared, it adds up to a template's squared norm
    ScoreTally tally;          ///< may be empty
    int length;
    uint32_t* ranks;  ///< scratch, as large as the keys
    Pick* picks;
    float* best_scores;

    template <typename Team>
    HOST_DEVICE void operator()(size_t job, const Team& team) const {
        const uint32_t* keys = batch.keys + job * tables.templates;
        uint32_t* rank = ranks + job * tables.templates;
        const uint32_t best = team.max(rank_templates(job, keys, rank, team));
        if (team.lane() == 0) best_scores[job] = static_cast<float>(best) / ScoreTally::levels;

        const auto count = [&](auto&& holds) {
            int found = 0;
            for (int t = team.lane(); t < tables.templates; t += Team::size) found += holds(rank[t]) ? 1 : 0;
            team.sum(found);
            return found;
        };
        uint32_t threshold = 0;  // becomes the highest rank that `length` templates reach
        for (uint32_t bit = 1U << (rank_bits - 1); bit != 0; bit >>= 1U)
            if (count([&](uint32_t r) { return r >= (threshold | bit); }) >= length) threshold |= bit;

        int above = 0;
        int tied = count([&](uint32_t r) { return r > threshold; });
        // Each particle starts from a template of its own, so that identical ones share the places evenly.
        const auto start = static_cast<int>(std::bit_cast<uint32_t>(batch.inverse_power[job]) % tables.templates);
        for (int first = 0; first < tables.templates; first += Team::size) {
            const bool inside = first + team.lane() < tables.templates;
            const int t = (start + first + team.lane()) % tables.templates;
            const int place_above = team.enumerate(inside && rank[t] > threshold, above);
            const int place_tied = team.enumerate(inside && rank[t] == threshold, tied);
            if (const int place = larger(place_above, place_tied); place >= 0 && place < length)
                picks[job * length + place] = {static_cast<uint32_t>(t),
                                               static_cast<uint32_t>(SearchKey::shift(keys[t]))};
        }
    }

    static constexpr unsigned rank_bits = 18;

    /// Corrects each merit for the template's norm under this particle's own CTF. Returns the lane's best score level.
    template <typename Team>
    HOST_DEVICE uint32_t rank_templates(size_t job, const uint32_t* keys, uint32_t* rank, const Team& team) const {
        const float inverse_power = batch.inverse_power[job];
        uint32_t best = 0;
        for (int reference = team.lane(); reference < tables.references; reference += Team::size) {
            float norm2 = 1e-6F;
            for (int ring = 0; ring < rings; ++ring)
                norm2 += ring_ctf_squared[job * stride + ring] * ring_energy[ring * tables.references + reference];
            float score2 = 0;
            for (int t = reference; t < tables.templates; t += tables.references) {
                const float penalty = tables.penalties[SearchKey::shift(keys[t])] * inverse_power;
                const float own = smaller((SearchKey::merit(keys[t]) + penalty) / norm2, 1.99F);
                rank[t] = static_cast<uint32_t>(larger(own - penalty, 0.F) * (1U << (rank_bits - 1)));
                score2 = larger(score2, own);
            }
            const uint32_t level = ScoreTally::level(sqrtf(score2));
            best = larger(best, level);
            if (tally.counts == nullptr || inverse_power == 0) continue;
            tally.add(team, reference, level);
        }
        team.barrier();
        return best;
    }
};

}  // namespace corral::alignment
