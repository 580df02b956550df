// The search on the CPU. Where the GPU multiplies by every turned template, this correlates each angular order and
// sums the orders for a quarter of the angles, which takes a tenth of the arithmetic.
#include <algorithm>
#include <array>
#include <numeric>

#include "cpu/alignment/vector_kernels.h"
#include "cpu/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/alignment/vector_search.cpp"
#include <hwy/aligned_allocator.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace corral::cpu::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using alignment::SearchKey;
using alignment::SearchModel;

using Floats = hn::CappedTag<float, PackedSearch::block>;
using Vector = hn::Vec<Floats>;
using Ints = hn::RebindToSigned<Floats>;
constexpr Floats floats;
constexpr Ints ints;
constexpr int lanes = static_cast<int>(hn::MaxLanes(floats));
/// Independent chains of multiply-adds, in pairs: enough to hide their latency without running out of registers.
constexpr int chains = 4;

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array drops the vectors' alignment attributes

/// The sums over each kx, for one row of shifts and `Width` vectors of features. `sums` gets [column][re, im][Width].
template <int Width>
HWY_INLINE void sum_columns(const PackedSearch& search, const Complex* moved, int first_feature, float* sums) {
    const int features = 2 * search.components;
    for (const auto [begin, end] : search.columns) {
        Vector re[Width];
        Vector im[Width];
        for (int v = 0; v < Width; ++v) re[v] = im[v] = hn::Zero(floats);
        for (int i = begin; i < end; ++i) {
            const float* basis = search.basis.data() + static_cast<size_t>(i) * features + first_feature;
            for (int v = 0; v < Width; ++v) {
                const Vector b = hn::LoadU(floats, basis + v * lanes);
                re[v] = hn::MulAdd(b, hn::Set(floats, moved[i].re), re[v]);
                im[v] = hn::MulAdd(b, hn::Set(floats, moved[i].im), im[v]);
            }
        }
        for (int v = 0; v < Width; ++v) {
            // Odd orders want the imaginary part, which is the real part of -i times the sum.
            const bool odd = first_feature + v * lanes >= search.components;
            hn::Store(odd ? im[v] : re[v], floats, sums + v * lanes);
            hn::Store(odd ? hn::Neg(re[v]) : im[v], floats, sums + (Width + v) * lanes);
        }
        sums += 2 * Width * lanes;
    }
}

template <int Width>
HWY_INLINE void project_row(const PackedSearch& search, const Complex* moved, PackedSearch::Run row, int first_feature,
                            float* sums, float* features) {
    sum_columns<Width>(search, moved, first_feature, sums);
    const size_t columns = search.columns.size();
    for (int shift = row.begin; shift < row.end; ++shift) {
        const Complex* phases = search.column_phases.data() + shift * columns;
        Vector cosines[Width];
        Vector sines[Width];
        for (int v = 0; v < Width; ++v) cosines[v] = sines[v] = hn::Zero(floats);
        for (size_t column = 0; column < columns; ++column)
            for (int v = 0; v < Width; ++v) {
                const float* sum = sums + (2 * column * Width + v) * lanes;
                cosines[v] = hn::MulAdd(hn::Load(floats, sum), hn::Set(floats, phases[column].re), cosines[v]);
                sines[v] =
                    hn::MulAdd(hn::Load(floats, sum + Width * lanes), hn::Set(floats, phases[column].im), sines[v]);
            }
        float* out = features + static_cast<size_t>(shift) * 2 * search.components + first_feature;
        for (int v = 0; v < Width; ++v) hn::StoreU(hn::Sub(cosines[v], sines[v]), floats, out + v * lanes);
    }
}

/// A shift's phase is a product of a factor for x and one for y, so the sum over the band goes one axis at a time.
void project(const PackedSearch& search, const Complex* values, float scale, float* features) {
    const size_t points = search.column_points.size();
    std::vector<Complex> moved(points);
    const auto sums = hwy::AllocateAligned<float>(search.columns.size() * 2 * chains * lanes);
    for (size_t row = 0; row < search.shift_rows.size(); ++row) {
        for (size_t i = 0; i < points; ++i)
            moved[i] = scale * (values[search.column_points[i]] * search.row_phases[row * points + i]);
        int first = 0;
        for (; first + chains * lanes <= 2 * search.components; first += chains * lanes)
            project_row<chains>(search, moved.data(), search.shift_rows[row], first, sums.get(), features);
        if (first < 2 * search.components)
            project_row<chains / 2>(search, moved.data(), search.shift_rows[row], first, sums.get(), features);
    }
}

/// For one shift and a vector of templates: overlap(psi) = sum over orders of cosine cos(m psi) + sine sin(m psi).
struct OrderTerms {
    HWY_ALIGN float cosine[lanes];
    HWY_ALIGN float sine[lanes];
};
using ShiftTerms = std::array<OrderTerms, SearchModel::most_components>;

/// Fills the terms for `chains` shifts, and gives an upper bound of the overlap at each.
HWY_INLINE void correlate_orders(const PackedSearch& search, const float* coefficients, const float* const* features,
                                 ShiftTerms* terms, Vector* bounds) {
    const Vector tiny = hn::Set(floats, 1e-20F);
    for (size_t order = 0; order < search.orders.size(); ++order) {
        Vector cosine[chains];
        Vector sine[chains];
        for (int u = 0; u < chains; ++u) cosine[u] = sine[u] = hn::Zero(floats);
        for (int j = search.orders[order].begin; j < search.orders[order].end; ++j) {
            const Vector re = hn::LoadU(floats, coefficients + 2 * j * PackedSearch::block);
            const Vector im = hn::LoadU(floats, coefficients + (2 * j + 1) * PackedSearch::block);
            for (int u = 0; u < chains; ++u) {
                const Vector feature_re = hn::Set(floats, features[u][2 * j]);
                const Vector feature_im = hn::Set(floats, features[u][2 * j + 1]);
                cosine[u] = hn::MulAdd(im, feature_im, hn::MulAdd(re, feature_re, cosine[u]));
                sine[u] = hn::NegMulAdd(re, feature_im, hn::MulAdd(im, feature_re, sine[u]));
            }
        }
        for (int u = 0; u < chains; ++u) {
            hn::Store(cosine[u], floats, terms[u][order].cosine);
            hn::Store(sine[u], floats, terms[u][order].sine);
            const Vector squared = hn::MulAdd(cosine[u], cosine[u], hn::MulAdd(sine[u], sine[u], tiny));
            bounds[u] = order == 0 ? cosine[u] : hn::MulAdd(squared, hn::ApproximateReciprocalSqrt(squared), bounds[u]);
        }
    }
}

HWY_INLINE void sum_orders(const PackedSearch& search, const ShiftTerms& terms, int begin, int end, int first_angle,
                           Vector* cosines, Vector* sines) {
    for (int u = 0; u < chains; ++u) cosines[u] = sines[u] = hn::Zero(floats);
    for (int order = begin; order < end; ++order) {
        const float* harmonics = search.harmonics.data() + 2 * (order * search.quarter_angles + first_angle);
        const Vector cosine = hn::Load(floats, terms[order].cosine);
        const Vector sine = hn::Load(floats, terms[order].sine);
        for (int u = 0; u < chains; ++u) {
            cosines[u] = hn::MulAdd(cosine, hn::Set(floats, harmonics[2 * u]), cosines[u]);
            sines[u] = hn::MulAdd(sine, hn::Set(floats, harmonics[2 * u + 1]), sines[u]);
        }
    }
}

/// Negating psi negates the sines, and adding half a turn negates the odd orders: four angles for the price of one.
HWY_INLINE Vector best_overlap(const PackedSearch& search, const ShiftTerms& terms) {
    Vector best = hn::Zero(floats);
    for (int first = 0; first < search.quarter_angles; first += chains) {
        Vector even_cos[chains], even_sin[chains], odd_cos[chains], odd_sin[chains];
        sum_orders(search, terms, 0, search.even_orders, first, even_cos, even_sin);
        sum_orders(search, terms, search.even_orders, static_cast<int>(search.orders.size()), first, odd_cos, odd_sin);
        for (int u = 0; u < chains; ++u) {
            const Vector forward = hn::Add(hn::Add(even_cos[u], even_sin[u]), hn::Abs(hn::Add(odd_cos[u], odd_sin[u])));
            const Vector back = hn::Add(hn::Sub(even_cos[u], even_sin[u]), hn::Abs(hn::Sub(odd_cos[u], odd_sin[u])));
            best = hn::Max(best, hn::Max(forward, back));
        }
    }
    return best;
}

/// Shifts where the particle's round part fits come first: an early good overlap lets the bound rule out the rest.
std::vector<int> promising_first(const PackedSearch& search, const float* features) {
    std::vector<float> promise(search.shifts());
    for (size_t shift = 0; shift < promise.size(); ++shift)
        for (int i = 0; i < 2 * search.orders[0].end; ++i)
            promise[shift] +=
                features[shift * 2 * search.components + i] * search.coefficients[i * PackedSearch::block];
    std::vector<int> order(promise.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, [&](int a, int b) { return promise[a] > promise[b]; });
    order.resize(round_up<size_t>(order.size(), chains), order.back());
    return order;
}

void score(const PackedSearch& search, const float* features, float inverse_power, uint32_t* keys) {
    const std::vector<int> shifts = promising_first(search, features);
    ShiftTerms terms[chains];
    // Covers the error of the approximate square root.
    const Vector slack = hn::Set(floats, 2e-3F);
    for (int first = 0; first < search.templates; first += lanes) {
        const int within_block = first % PackedSearch::block;
        const float* coefficients = search.coefficients.data() +
                                    static_cast<size_t>(first - within_block) * 2 * search.components + within_block;
        Vector best_merit = hn::Set(floats, -1.F);
        auto best_shift = hn::Zero(ints);
        for (size_t at = 0; at < shifts.size(); at += chains) {
            const float* shifted[chains];
            for (int u = 0; u < chains; ++u)
                shifted[u] = features + static_cast<size_t>(shifts[at + u]) * 2 * search.components;
            Vector bounds[chains] = {};
            correlate_orders(search, coefficients, shifted, terms, bounds);
            for (int u = 0; u < chains; ++u) {
                const Vector penalty = hn::Set(floats, search.penalties[shifts[at + u]] * inverse_power);
                const Vector bound = hn::Max(hn::Add(bounds[u], slack), hn::Zero(floats));
                if (hn::AllTrue(floats, hn::Lt(hn::MulSub(bound, bound, penalty), best_merit))) continue;
                const Vector overlap = best_overlap(search, terms[u]);
                const Vector merit = hn::MulSub(overlap, overlap, penalty);
                const auto better = hn::RebindMask(ints, hn::Gt(merit, best_merit));
                best_shift = hn::IfThenElse(better, hn::Set(ints, shifts[at + u]), best_shift);
                best_merit = hn::Max(best_merit, merit);
            }
        }
        HWY_ALIGN float merits[lanes];
        HWY_ALIGN int32_t winners[lanes];
        hn::Store(best_merit, floats, merits);
        hn::Store(best_shift, ints, winners);
        for (int i = 0; i < std::min(lanes, search.templates - first); ++i)
            keys[first + i] = SearchKey::pack(merits[i], winners[i]);
    }
}

// NOLINTEND(modernize-avoid-c-arrays)

}  // namespace corral::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace corral::cpu {

HWY_EXPORT(project);
HWY_EXPORT(score);

void project_particle(const PackedSearch& search, const Complex* values, float scale, float* features) {
    HWY_DYNAMIC_DISPATCH(project)(search, values, scale, features);
}

void score_particle(const PackedSearch& search, const float* features, float inverse_power, uint32_t* keys) {
    HWY_DYNAMIC_DISPATCH(score)(search, features, inverse_power, keys);
}

}  // namespace corral::cpu
#endif
