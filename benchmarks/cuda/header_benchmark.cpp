// The calls of Xmipp's correlation header on 1000 images, each until the GPU has finished. Argument: the side.

#include "backend/transform.h"
#include "benchmarks/support.h"
#include "tests/cuda/header_side.h"

namespace corral::benchmarks {
namespace {
using testing::HeaderSide;

constexpr size_t count = 1000;

struct Sides {
    int side;
    std::vector<float> images = noise<float>(count * side * side);
    HeaderSide references{images, side, side};
    HeaderSide shifted{images, side, side, &references};
    HeaderSide turned{images, side, side, &references};
    TransformMatrix<float> pinned{shifted.stream, count};

    explicit Sides(int length) : side(length) {
        const std::vector<Transform> turns(count, Transform::turn(40));
        turned.poses.copyToGpu(&turns.front().xx);
    }
};

void header(benchmark::State& state, void (*call)(Sides&)) {
    if (!open(state, On::cuda)) return;
    Sides sides(static_cast<int>(state.range(0)));
    repeat(state, [&] {
        call(sides);
        waitGpu(sides.shifted.stream, true);
    });
}

void sides(benchmark::internal::Benchmark* benchmark) {
    benchmark->Arg(64)->Arg(100)->Arg(128)->Arg(256)->Apply(in_wall_milliseconds);
}

void correlate_two(Sides& all) {
    all.shifted.correlate_two(all.pinned.h_data, all.side / 8, all.turned, all.pinned.h_data + count);
}

BENCHMARK_CAPTURE(header, padding_masking, [](Sides& all) { all.shifted.pad(); })->Apply(sides);
BENCHMARK_CAPTURE(header, cuda_cart2polar, [](Sides& all) { all.turned.to_polar(); })->Apply(sides);
BENCHMARK_CAPTURE(header, apply_transform, [](Sides& all) { all.turned.move(); })->Apply(sides);
BENCHMARK_CAPTURE(header, produceSideInfo, [](Sides& all) { all.shifted.side_information(); })->Apply(sides);
BENCHMARK_CAPTURE(header, cuda_calculate_correlation_two, correlate_two)->Apply(sides);

}  // namespace
}  // namespace corral::benchmarks
