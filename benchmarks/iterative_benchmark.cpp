// The iterative method on images in memory, with mirrors. Arguments: the side, the particles and the references.

#include "alignment/aligner.h"
#include "benchmarks/support.h"
#include "simulation/data_set.h"

namespace corral::benchmarks {
namespace {

void iterative(benchmark::State& state, On on) {
    const auto backend = open(state, on);
    if (!backend) return;
    const int side = static_cast<int>(state.range(0));
    const simulation::DataSet data({.shape = {side, side},
                                    .particles = static_cast<size_t>(state.range(1)),
                                    .references = static_cast<size_t>(state.range(2)),
                                    .snr = 0.05});
    const AlignmentOptions options{.max_shift_px = side / 8, .mirror = true, .method = Method::iterative};
    measure(state, *backend,
            [&] { align([&] { return std::vector{backend.get()}; }, {data.particles}, {data.references}, options); });
    state.SetItemsProcessed(state.iterations() * state.range(1) * state.range(2));
}

BENCHMARK_CAPTURE(iterative, cpu, On::cpu)->Args({64, 100, 10})->Apply(in_wall_milliseconds);
BENCHMARK_CAPTURE(iterative, cuda, On::cuda)
    ->Args({64, 1000, 100})
    ->Args({128, 1000, 100})
    ->Apply(in_wall_milliseconds);

}  // namespace
}  // namespace corral::benchmarks
