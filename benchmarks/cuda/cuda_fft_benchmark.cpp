// Bare cuFFT on resident data, and CudaFFT from host to host beside an upload, a transform and a download in turn.

#include <cufft.h>

#include <array>

#include "benchmarks/fft_signals.h"
#include "cuda/cuda_backend.h"
#include "reconstruction_cuda/cuda_fft.h"

namespace corral::benchmarks {
namespace {

void fft_bare_cufft(benchmark::State& state) {
    const auto backend = open(state, On::cuda);
    if (!backend) return;
    const ResidentSignals data(state, *backend);
    std::array sides{data.side, data.side};
    cufftHandle plan = 0;
    if (cufftPlanMany(&plan, 2, sides.data(), nullptr, 1, 0, nullptr, 1, 0, CUFFT_R2C,
                      static_cast<int>(data.layout.batch)) != CUFFT_SUCCESS)
        return state.SkipWithError("cuFFT made no plan");
    cufftSetStream(plan, dynamic_cast<cuda::CudaBackend&>(*backend).stream());
    measure(state, *backend,
            [&] { cufftExecR2C(plan, data.signals.data(), reinterpret_cast<cufftComplex*>(data.spectra.data())); });
    cufftDestroy(plan);
}

/// Arguments: the side, the number of signals, whether they are pinned, and whether CudaFFT does the work.
void fft_host_to_host(benchmark::State& state) {
    const auto backend = open(state, On::cuda);
    if (!backend) return;
    const ResidentSignals data(state, *backend);
    const size_t count = data.layout.batch;
    const std::vector<float> signals = noise<float>(data.signals.size());
    std::vector<std::complex<float>> spectra(data.spectra.size());
    GPU gpu;
    gpu.set();
    if (state.range(2) != 0) {
        gpu.lockMemory(signals.data(), data.signals.bytes());
        gpu.lockMemory(spectra.data(), data.spectra.bytes());
    }
    CudaFFT<float> overlapping;
    overlapping.init(gpu, FFTSettings<float>(data.side, data.side, 1, count, count));
    Fft<float> plain(*backend, data.layout);
    measure(state, *backend, [&] {
        if (state.range(3) != 0) {
            overlapping.fft(signals.data(), spectra.data());
            gpu.synch();
            return;
        }
        backend->copy(data.signals.data(), signals.data(), data.signals.bytes());
        plain.forward(data.signals.data(), data.spectra.data(), count);
        backend->copy(spectra.data(), data.spectra.data(), data.spectra.bytes());
    });
    gpu.unlockMemory(signals.data());
    gpu.unlockMemory(spectra.data());
}

BENCHMARK(fft_bare_cufft)->Apply(fft_sizes);
BENCHMARK(fft_host_to_host)
    ->ArgNames({"side", "n", "pinned", "CudaFFT"})
    ->ArgsProduct({{256}, {1000}, {0, 1}, {0, 1}})
    ->Apply(in_wall_milliseconds);

}  // namespace
}  // namespace corral::benchmarks
