#include "cpu/alignment/cpu_search.h"

#include <algorithm>
#include <numeric>

#include "cpu/alignment/serial_team.h"

namespace corral::cpu {
namespace {
using namespace alignment;

/// The stretches of 0..count over which `key` keeps its value.
template <typename Key>
std::vector<PackedSearch::Run> runs_of(int count, const Key& key) {
    std::vector<PackedSearch::Run> runs;
    for (int i = 0; i < count; ++i) {
        if (i == 0 || key(i) != key(i - 1)) runs.push_back({i, i});
        ++runs.back().end;
    }
    return runs;
}

void pack_templates(const SearchModel& model, PackedSearch& packed) {
    constexpr int block = PackedSearch::block;
    const size_t components = model.components();
    packed.orders = runs_of(model.components(), [&](int j) { return model.orders[j]; });
    for (const auto& run : packed.orders) {
        const int order = model.orders[run.begin];
        packed.even_orders += order % 2 == 0 ? 1 : 0;
        for (int i = 0; i < packed.quarter_angles; ++i) {
            const Complex harmonic = unit_phase(static_cast<float>(order) * SearchModel::turns(i, model.angles));
            packed.harmonics.insert(packed.harmonics.end(), {harmonic.re, harmonic.im});
        }
    }
    packed.coefficients.resize(round_up(model.templates, block) * components * 2);
    for (int t = 0; t < round_up(model.templates, block); ++t)
        for (size_t j = 0; j < components; ++j) {
            // Spare lanes repeat the last template, so that they rule out the same shifts.
            const Complex coefficient = model.coefficients[std::min(t, model.templates - 1) * components + j];
            const size_t at = (t / block * components + j) * 2 * block + t % block;
            packed.coefficients[at] = coefficient.re;
            packed.coefficients[at + block] = coefficient.im;
        }
}

void pack_projection(const SearchModel& model, PackedSearch& packed) {
    auto& points = packed.column_points;
    points.resize(model.points);
    std::iota(points.begin(), points.end(), 0);
    std::ranges::stable_sort(points, {}, [&](int i) { return model.kx[i]; });
    packed.columns = runs_of(model.points, [&](int i) { return model.kx[points[i]]; });
    for (const size_t point : points)
        for (int j = 0; j < model.components(); ++j) {
            const Complex value = model.basis[point * model.components() + j];
            packed.basis.insert(packed.basis.end(), {value.re, value.im});
        }

    const float per_box = -1.F / static_cast<float>(model.box);
    packed.shift_rows = runs_of(model.shift_count(), [&](int i) { return model.shifts[i].y; });
    for (const auto& row : packed.shift_rows)
        for (const int point : points)
            packed.row_phases.push_back(unit_phase(model.ky[point] * model.shifts[row.begin].y * per_box));
    for (const Shift& shift : model.shifts)
        for (const auto& column : packed.columns)
            packed.column_phases.push_back(unit_phase(model.kx[points[column.begin]] * shift.x * per_box));
}

struct PlainFeatures {
    const Complex* values;
    int shifts;
    int components;

    Complex operator()(size_t particle, int shift, int component) const {
        return values[(particle * shifts + shift) * components + component];
    }
};

}  // namespace

CpuSearch::CpuSearch(Backend& backend, const SearchModel& model, int references) : Search(backend, model, references) {
    packed_.components = model.components();
    packed_.templates = model.templates;
    packed_.quarter_angles = model.angles / 4;
    packed_.penalties = model.penalties;
    pack_templates(model, packed_);
    pack_projection(model, packed_);
}

size_t CpuSearch::feature_bytes() const { return sizeof(Complex) * packed_.shifts() * packed_.components; }

void CpuSearch::score(Backend& /*queue*/, const SearchBatch& batch) const {
    for (size_t i = 0; i < batch.count; ++i) {
        auto* features = reinterpret_cast<float*>(batch.features + i * feature_bytes());
        project_particle(packed_, batch.values + i * batch.stride, std::sqrt(batch.inverse_power[i]), features);
        score_particle(packed_, features, batch.inverse_power[i], batch.keys + i * packed_.templates);
    }
}

void CpuSearch::find_angles(Backend& /*queue*/, const SearchBatch& batch, const Pick* picks, int per_particle,
                            Candidate* candidates) const {
    const PlainFeatures features{reinterpret_cast<const Complex*>(batch.features), packed_.shifts(),
                                 packed_.components};
    run_serially(
        FindAngles<PlainFeatures>{batch.count * per_particle, tables(), features, picks, per_particle, candidates});
}

}  // namespace corral::cpu
