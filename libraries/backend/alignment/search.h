#pragma once

#include <vector>

#include "backend/alignment/model.h"

namespace corral::alignment {

struct Shift {
    float x;
    float y;
};

/// The exhaustive search's operands, in host memory. Templates are the references, then their mirror images if wanted.
///
/// Each component j has an angular order m, and a value b at each of the band's first `points` points. The first half
/// of the components have even orders and the second half odd ones, ascending in each half. A particle g, moved back
/// by a shift, has the features
///     F = sum of Re(g) b for even orders, and of Im(g) b for odd ones,
/// and its overlap with a template whose coefficients are P, turned by psi, is
///     sum over j of Re(F conj(P) exp(i m psi)).
/// Half a turn keeps the even part and negates the odd part, so half of the angles need no work.
struct SearchModel {
    static constexpr int component_step = 16;
    static constexpr int most_components = 128;
    static constexpr int angle_step = 16;
    static constexpr int most_shifts = 1 << 14;

    int box = 0;
    int rings = 0;
    int points = 0;
    int templates = 0;
    int angles = 0;  ///< a multiple of angle_step; they lie at (i + 1/2) 2 pi / angles
    std::vector<float> kx, ky;
    std::vector<Shift> shifts;     ///< in rows of equal y
    std::vector<float> penalties;  ///< for each shift
    std::vector<int> orders;       ///< for each component; their number is a multiple of component_step, from two on
    std::vector<Complex> basis;    ///< [point][component]
    std::vector<Complex> coefficients;  ///< [template][component]

    int components() const { return static_cast<int>(orders.size()); }
    int shift_count() const { return static_cast<int>(shifts.size()); }
    HOST_DEVICE static float turns(int angle, int angles) {
        return (static_cast<float>(angle) + 0.5F) / static_cast<float>(angles);
    }
};

/// A pair's best merit and the shift that gave it, in one word: the larger key wins, and then the earlier shift.
/// The merit is (max(overlap, 0)^2 - penalty) / power, where power is the particle's in the band that is searched.
struct SearchKey {
    static constexpr uint32_t shift_mask = SearchModel::most_shifts - 1;
    static constexpr float levels = 65536;
    static constexpr float highest_merit = 4 - 1 / levels;

    HOST_DEVICE static uint32_t pack(float merit, int shift) {
        const auto level = static_cast<uint32_t>(smaller(larger(merit, 0.F), highest_merit) * levels);
        return level * SearchModel::most_shifts + (shift_mask - shift);
    }
    HOST_DEVICE static float merit(uint32_t key) { return static_cast<float>(key >> 14U) / levels; }
    HOST_DEVICE static int shift(uint32_t key) { return static_cast<int>(shift_mask - (key & shift_mask)); }
};
static_assert(SearchModel::most_shifts == 1 << 14U);

/// A pair that the search has singled out.
struct Pick {
    uint32_t template_index;
    uint32_t shift;
};

/// Particles on their way through the search, in device memory.
struct SearchBatch {
    size_t count = 0;
    const Complex* values = nullptr;  ///< WhitenedParticles::values
    int stride = 0;                   ///< values from one particle to the next
    const float* inverse_power = nullptr;
    std::byte* features = nullptr;  ///< Search::feature_bytes() for each particle; scaled by sqrt(inverse_power)
    uint32_t* keys = nullptr;       ///< [particle][template]
};

/// What is needed to turn picks into candidates, in device memory.
struct SearchTables {
    static constexpr int angles = 128;  ///< a power of two

    const Shift* shifts;
    const float* penalties;
    const int* orders;
    const Complex* coefficients;
    const Complex* turns;  ///< exp(2 pi i n / angles)
    int components;
    int templates;
    int references;
};

/// Finds each pick's angle again. `Features` gives F for a particle, shift and component. One job per pick.
template <typename Features>
struct FindAngles {
    static constexpr int team_size = 32;
    size_t jobs;
    SearchTables tables;
    Features features;
    const Pick* picks;
    int per_particle;
    Candidate* candidates;

    template <typename Team>
    HOST_DEVICE void operator()(size_t job, const Team& team) const {
        constexpr int angles = SearchTables::angles;
        constexpr int per_lane = angles / Team::size;
        const Pick pick = picks[job];
        const Complex* coefficients = tables.coefficients + size_t{pick.template_index} * tables.components;
        float overlaps[per_lane] = {};  // NOLINT(modernize-avoid-c-arrays): device code
        Complex term{};
        for (int j = 0; j < tables.components; ++j) {
            const Complex feature = features(job / per_particle, static_cast<int>(pick.shift), j);
            term = term + Complex{dot(coefficients[j], feature), cross(coefficients[j], feature)};
            const int order = tables.orders[j];
            if (j + 1 < tables.components && tables.orders[j + 1] == order) continue;
            for (int i = 0; i < per_lane; ++i)
                overlaps[i] += dot(term, tables.turns[(order * (i * Team::size + team.lane())) & (angles - 1)]);
            term = {};
        }
        // Overlaps lie within (-2, 2), which leaves a key room for the angle.
        uint32_t best = 0;
        for (int i = 0; i < per_lane; ++i) {
            const auto level = static_cast<uint32_t>(smaller(larger(overlaps[i] + 2, 0.F), 4.F) * (1U << 22U));
            best = larger(best, level * angles + i * Team::size + team.lane());
        }
        best = team.max(best);
        if (team.lane() != 0) return;
        const Shift shift = tables.shifts[pick.shift];
        const float psi = static_cast<float>(best % angles) * two_pi / angles;
        const auto references = static_cast<uint32_t>(tables.references);
        candidates[job] = {
            pick.template_index % references, pick.template_index / references, psi, shift.x, shift.y, 0, 0};
    }
};

}  // namespace corral::alignment
