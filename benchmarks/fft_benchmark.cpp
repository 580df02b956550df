// Batched 2D transforms of resident data, beside bare FFTW. Arguments: the side and the batch.

#include <fftw3.h>
#include <omp.h>

#include "backend/fft.h"
#include "benchmarks/support.h"

namespace corral::benchmarks {
namespace {

template <typename Measure>
void with_signals(benchmark::State& state, On on, const Measure& measure_on) {
    const auto backend = open(state, on);
    if (!backend) return;
    const int side = static_cast<int>(state.range(0));
    const FftLayout layout{{side, side}, static_cast<size_t>(state.range(1))};
    const Buffer<float> signals(*backend, noise<float>(layout.batch * layout.size.elements()));
    const Buffer<std::complex<float>> spectra(*backend, layout.batch * layout.spectrum().elements());
    measure_on(*backend, layout, signals.data(), spectra.data());
}

void fft_resident(benchmark::State& state, On on) {
    with_signals(state, on,
                 [&](Backend& backend, const FftLayout& layout, float* signals, std::complex<float>* spectra) {
                     Fft<float> fft(backend, layout);
                     measure(state, backend, [&] { fft.forward(signals, spectra, layout.batch); });
                 });
}

void fft_bare_fftw(benchmark::State& state) {
    with_signals(
        state, On::cpu, [&](Backend& backend, const FftLayout& layout, float* signals, std::complex<float>* spectra) {
            const std::array sides{layout.size.y, layout.size.x};
            fftwf_init_threads();
            fftwf_plan_with_nthreads(omp_get_max_threads());
            fftwf_plan plan = fftwf_plan_many_dft_r2c(2, sides.data(), static_cast<int>(layout.batch), signals, nullptr,
                                                      1, static_cast<int>(layout.size.elements()),
                                                      reinterpret_cast<fftwf_complex*>(spectra), nullptr, 1,
                                                      static_cast<int>(layout.spectrum().elements()), FFTW_ESTIMATE);
            measure(state, backend, [&] { fftwf_execute(plan); });
            fftwf_destroy_plan(plan);
        });
}

void sizes(benchmark::internal::Benchmark* benchmark) {
    benchmark->Args({128, 1000})->Args({360, 200})->Args({2048, 8})->Apply(in_wall_milliseconds);
}

BENCHMARK_CAPTURE(fft_resident, cpu, On::cpu)->Apply(sizes);
BENCHMARK(fft_bare_fftw)->Apply(sizes);
BENCHMARK_CAPTURE(fft_resident, cuda, On::cuda)->Apply(sizes);

}  // namespace
}  // namespace corral::benchmarks
