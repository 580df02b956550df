// Points tracked per second through resident 8-bit frames of 2048 x 2048. The arguments are the half-size, the spots'
// deviation in tenths of a pixel, and the grid's step. tracking_peers.py times other libraries on such frames.

#include <map>

#include "benchmarks/support.h"
#include "simulation/speckle.h"
#include "tracking/point_files.h"
#include "tracking/tracker.h"

namespace corral::benchmarks {
namespace {

using namespace tracking;

constexpr Shape shape{2048, 2048};

/// A base and two noisy frames, some pixels apart and stretched by 0.2%.
const std::array<std::vector<uint8_t>, 3>& frames_with(int spot_tenths) {
    static std::map<int, std::array<std::vector<uint8_t>, 3>> drawn;
    if (!drawn.contains(spot_tenths)) {
        const simulation::Speckle speckle(shape, spot_tenths / 10.0, 1);
        drawn[spot_tenths] = {simulation::to_bytes(speckle.draw({}, 2, 1)),
                              simulation::to_bytes(speckle.draw({{1.3, -0.6}, {.vy = 0.002F}}, 2, 2)),
                              simulation::to_bytes(speckle.draw({{-0.8, 1.1}, {.ux = 0.002F}}, 2, 3))};
    }
    return drawn[spot_tenths];
}

void track(benchmark::State& state, On on, Refinement refinement) {
    const auto backend = open(state, on);
    if (!backend) return;
    const Settings settings{.half_size = static_cast<int>(state.range(0)), .refinement = refinement};
    const auto& frames = frames_with(static_cast<int>(state.range(1)));
    const auto points = make_grid(trackable_region(shape, settings.half_size), static_cast<double>(state.range(2)));
    const std::array resident{Buffer<uint8_t>(*backend, frames[1]), Buffer<uint8_t>(*backend, frames[2])};
    Tracker tracker(*backend, settings, {frames[0].data(), shape}, points);
    size_t turn = 0;
    measure(state, *backend, [&] { tracker.track_resident({resident[++turn % 2].data(), shape}); });
    state.SetItemsProcessed(state.iterations() * std::ssize(points));
    const auto found = std::ranges::count(tracker.results(), Status::ok, &Track::status);
    state.counters["found"] = static_cast<double>(found) / static_cast<double>(points.size());
}

template <int step>
void sizes(benchmark::internal::Benchmark* benchmark) {
    in_wall_milliseconds(
        benchmark->Args({15, 15, step})->Args({15, 30, step})->Args({10, 15, step})->Args({25, 15, step}));
}

BENCHMARK_CAPTURE(track, cuda_peak, On::cuda, Refinement::peak)->Apply(sizes<8>);
BENCHMARK_CAPTURE(track, cuda_affine, On::cuda, Refinement::affine)->Apply(sizes<8>);
BENCHMARK_CAPTURE(track, cpu_peak, On::cpu, Refinement::peak)->Apply(sizes<16>);
BENCHMARK_CAPTURE(track, cpu_affine, On::cpu, Refinement::affine)->Apply(sizes<16>);

}  // namespace
}  // namespace corral::benchmarks
