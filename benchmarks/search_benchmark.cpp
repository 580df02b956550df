#include "alignment/band.h"
#include "backend/alignment/kernels.h"
#include "benchmarks/support.h"

namespace corral::benchmarks {
namespace {
using namespace alignment;

std::vector<Complex> complex_noise(size_t count, float scale) {
    const std::vector<float> parts = noise<float>(2 * count);
    std::vector<Complex> values(count);
    for (size_t i = 0; i < count; ++i) values[i] = {scale * parts[2 * i], scale * parts[2 * i + 1]};
    return values;
}

/// The projection and the search of one batch against 1,000 templates. Only the search's operations are counted.
void tensor_search(benchmark::State& state) {
    const auto backend = open(state, On::cuda);
    if (!backend) return;
    constexpr size_t particles = 256;
    const Band band(128, static_cast<int>(state.range(0)));
    const auto components = static_cast<int>(state.range(1));
    SearchModel model;
    model.box = band.box;
    model.points = static_cast<int>(band.kx.size());
    model.templates = 1000;
    model.angles = 48;
    model.kx = band.kx;
    model.ky = band.ky;
    for (const Complex& shift : complex_noise(state.range(2), 32)) model.shifts.push_back({shift.re, shift.im});
    model.penalties.resize(model.shifts.size());
    for (int j = 0; j < components; ++j) model.orders.push_back(j % (components / 2) / 4 * 2 + 2 * j / components);
    model.basis = complex_noise(band.kx.size() * components, 0.1F);
    model.coefficients = complex_noise(static_cast<size_t>(model.templates) * components, 0.1F);

    const auto search = backend->alignment_kernels()->prepare_search(model, model.templates);
    const Buffer<Complex> values(*backend, complex_noise(particles * model.points, 0.1F));
    const Buffer<float> inverse_power(*backend, std::vector(particles, 1.F));
    const Buffer<std::byte> features(*backend, particles * search->feature_bytes());
    const Buffer<uint32_t> keys(*backend, particles * model.templates);
    measure(state, *backend, [&] {
        search->score(*backend,
                      {particles, values.data(), model.points, inverse_power.data(), features.data(), keys.data()});
    });
    // Each component is two real terms, at half of the angles.
    const double operations = 2.0 * particles * model.templates * components * model.angles * model.shift_count();
    state.counters["FLOP"] = {operations, benchmark::Counter::kIsIterationInvariantRate};
}

BENCHMARK(tensor_search)
    ->ArgNames({"rings", "components", "shifts"})
    ->Args({13, 32, 241})
    ->Args({15, 64, 313})
    ->Args({23, 128, 625})
    ->Apply(in_wall_milliseconds);

}  // namespace
}  // namespace corral::benchmarks
