#pragma once

#include "backend/fft.h"
#include "benchmarks/support.h"

namespace corral::benchmarks {

/// Square signals on a backend, and room for their spectra. The benchmark's arguments are the side and the batch.
struct ResidentSignals {
    int side;
    FftLayout layout;
    Buffer<float> signals;
    Buffer<std::complex<float>> spectra;

    ResidentSignals(const benchmark::State& state, Backend& backend)
        : side(static_cast<int>(state.range(0))),
          layout{{side, side}, static_cast<size_t>(state.range(1))},
          signals(backend, noise<float>(layout.batch * layout.size.elements())),
          spectra(backend, layout.batch * layout.spectrum().elements()) {}
};

inline void fft_sizes(benchmark::internal::Benchmark* benchmark) {
    benchmark->Args({128, 1000})->Args({360, 200})->Args({2048, 8})->Apply(in_wall_milliseconds);
}

}  // namespace corral::benchmarks
