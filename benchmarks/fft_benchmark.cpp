// Batched 2D transforms of resident data, beside bare FFTW.

#include <fftw3.h>
#include <omp.h>

#include <array>

#include "benchmarks/fft_signals.h"

namespace corral::benchmarks {
namespace {

void fft_resident(benchmark::State& state, On on) {
    const auto backend = open(state, on);
    if (!backend) return;
    const ResidentSignals data(state, *backend);
    Fft<float> fft(*backend, data.layout);
    measure(state, *backend, [&] { fft.forward(data.signals.data(), data.spectra.data(), data.layout.batch); });
}

void fft_bare_fftw(benchmark::State& state) {
    const auto backend = open_cpu();
    const ResidentSignals data(state, *backend);
    const std::array sides{data.side, data.side};
    fftwf_init_threads();
    fftwf_plan_with_nthreads(omp_get_max_threads());
    fftwf_plan plan = fftwf_plan_many_dft_r2c(2, sides.data(), static_cast<int>(data.layout.batch), data.signals.data(),
                                              nullptr, 1, static_cast<int>(data.layout.size.elements()),
                                              reinterpret_cast<fftwf_complex*>(data.spectra.data()), nullptr, 1,
                                              static_cast<int>(data.layout.spectrum().elements()), FFTW_ESTIMATE);
    measure(state, *backend, [&] { fftwf_execute(plan); });
    fftwf_destroy_plan(plan);
}

BENCHMARK_CAPTURE(fft_resident, cpu, On::cpu)->Apply(fft_sizes);
BENCHMARK(fft_bare_fftw)->Apply(fft_sizes);
BENCHMARK_CAPTURE(fft_resident, cuda, On::cuda)->Apply(fft_sizes);

}  // namespace
}  // namespace corral::benchmarks
