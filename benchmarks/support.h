#pragma once

#include <benchmark/benchmark.h>

#include <memory>
#include <vector>

#include "backend/buffer.h"
#include "backend/selection.h"
#include "simulation/random.h"

namespace corral::benchmarks {

enum class On { cpu, cuda };

/// Null, with the benchmark marked as skipped, if it wants a GPU and there is none.
inline std::unique_ptr<Backend> open(benchmark::State& state, On on) {
    if (on == On::cpu) return open_cpu();
    if (gpu_count() > 0) return open_gpu();
    state.SkipWithError("no GPU");
    return nullptr;
}

/// Values from -1 to 1, which repeat after a while. Zeros would flatter the hardware.
template <typename T>
std::vector<T> noise(size_t count) {
    constexpr size_t period = 100003;
    simulation::Random random(1, 0);
    std::vector<T> values(count);
    for (size_t i = 0; i < count; ++i)
        values[i] = i < period ? static_cast<T>(random.uniform(-1, 1)) : values[i - period];
    return values;
}

/// Times a call that waits for its own result, after one run to warm up.
template <typename Call>
void repeat(benchmark::State& state, const Call& call) {
    call();
    for ([[maybe_unused]] const auto iteration : state) call();
}

/// The same for an operation that only queues its work.
template <typename Operation>
void measure(benchmark::State& state, Backend& backend, const Operation& operation) {
    repeat(state, [&] {
        operation();
        backend.wait();
    });
}

inline void in_wall_milliseconds(benchmark::internal::Benchmark* benchmark) {
    benchmark->UseRealTime()->Unit(benchmark::kMillisecond);
}

}  // namespace corral::benchmarks
