// Convolution of resident images, with the padding and the check for NaN. convolution_peers.py times the same cases.
// Arguments: the image's side, the kernel's width and height, and the number of images.

#include "benchmarks/support.h"
#include "convolution/workspace.h"

namespace corral::benchmarks {
namespace {

using namespace convolution;

/// Calls take turns among several copies of the images, so that none finds its input in a cache.
class Problem {
public:
    Problem(const benchmark::State& state, Backend& backend)
        : shape_{static_cast<int>(state.range(0)), static_cast<int>(state.range(0))},
          kernel_shape_{static_cast<int>(state.range(1)), static_cast<int>(state.range(2))},
          count_(state.range(3)),
          copies_(divide_rounding_up(least_pixels, count_ * shape_.pixels())),
          kernel_(noise<float>(kernel_shape_.pixels())),
          images_(backend, noise<float>(copies_ * count_ * shape_.pixels())),
          results_(backend, images_.size()) {
        results_.zero();
    }

    Shape shape() const { return shape_; }
    Taps taps() const { return {{kernel_.data(), kernel_shape_}, shape_, {}}; }

    void solve_with(Convolver& convolver) {
        const size_t first = next_copy();
        convolver.apply({images_.data() + first, shape_, count_}, {results_.data() + first, shape_, count_});
    }

    void solve_in(Workspace& workspace) {
        const size_t first = next_copy();
        workspace.convolve({images_.data() + first, shape_, count_}, {kernel_.data(), kernel_shape_},
                           {results_.data() + first, shape_, count_});
    }

private:
    static constexpr size_t least_pixels = 32'000'000;

    size_t next_copy() { return calls_++ % copies_ * count_ * shape_.pixels(); }

    Shape shape_;
    Shape kernel_shape_;
    size_t count_;
    size_t copies_;
    size_t calls_ = 0;
    std::vector<float> kernel_;
    Buffer<float> images_;
    Buffer<float> results_;
};

template <typename Choice>
void measure_prepared(benchmark::State& state, On on, Choice choice) {
    const auto backend = open(state, on);
    if (!backend) return;
    Problem problem(state, *backend);
    Convolver convolver(*backend, problem.taps(), problem.shape(), choice);
    state.SetLabel(to_string(convolver.algorithm()));
    repeat(state, [&] { problem.solve_with(convolver); });
}

void convolve_prepared(benchmark::State& state, On on) { measure_prepared(state, on, Method::automatic); }
void convolve_by_fft(benchmark::State& state, On on) { measure_prepared(state, on, Method::fft); }
void convolve_packed(benchmark::State& state, On on) {
    measure_prepared(state, on, Algorithm{Algorithm::Kind::packed});
}
void convolve_real(benchmark::State& state, On on) { measure_prepared(state, on, Algorithm{Algorithm::Kind::real}); }

/// With the kernel's upload and transform. Plans and memory are kept between calls, as CuPy's are.
void convolve_once(benchmark::State& state, On on) {
    const auto backend = open(state, on);
    if (!backend) return;
    Problem problem(state, *backend);
    Workspace workspace(*backend);
    repeat(state, [&] { problem.solve_in(workspace); });
}

/// With all planning and allocation too.
void convolve_cold(benchmark::State& state, On on) {
    const auto backend = open(state, on);
    if (!backend) return;
    Problem problem(state, *backend);
    repeat(state, [&] {
        Workspace workspace(*backend);
        problem.solve_in(workspace);
    });
}

void cases(benchmark::internal::Benchmark* benchmark) {
    benchmark->Args({2000, 6, 7, 1})->Args({2000, 129, 129, 1})->Args({8000, 255, 255, 1});
    benchmark->Args({128, 33, 33, 1000})->Args({3000, 1025, 1025, 1})->Apply(in_wall_milliseconds);
}

#define ON_BOTH(function)                                    \
    BENCHMARK_CAPTURE(function, cpu, On::cpu)->Apply(cases); \
    BENCHMARK_CAPTURE(function, cuda, On::cuda)->Apply(cases)

ON_BOTH(convolve_prepared);
ON_BOTH(convolve_once);
ON_BOTH(convolve_cold);
ON_BOTH(convolve_by_fft);
ON_BOTH(convolve_packed);
ON_BOTH(convolve_real);

}  // namespace
}  // namespace corral::benchmarks
