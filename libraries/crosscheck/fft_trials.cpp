#include <fmt/core.h>

#include "backend/fft.h"
#include "crosscheck/stack.h"
#include "crosscheck/trials.h"
#include "simulation/random.h"

namespace corral::crosscheck {
namespace {

constexpr size_t signal_count = 5;
constexpr size_t batch = 2;

std::vector<Extent> sizes_of_rank(int rank) {
    if (rank == 1) return {{1}, {2}, {15}, {106}, {211}, {512}};
    if (rank == 2) return {{32, 32}, {15, 21}, {37, 23}, {42, 3}};
    return {{8, 8, 8}, {15, 3, 9}, {7, 11, 5}, {2, 42, 3}};
}

/// Noise that floats hold exactly; the second signal is flat, and the last has a large offset.
Values make_signals(Extent size) {
    simulation::Random random(size.elements(), 0);
    Values signals(signal_count * size.elements());
    for (size_t i = 0; i < signals.size(); ++i) {
        const size_t signal = i / size.elements();
        signals[i] =
            static_cast<float>(signal == 1 ? 7.3 : random.uniform(-1, 1) + (signal == signal_count - 1 ? 60000 : 0));
    }
    return signals;
}

/// Half spectra by the defining sum along each axis, as pairs of reals.
Values direct_transform(const Values& signals, Extent size) {
    using Precise = std::complex<long double>;
    std::vector<Precise> values(signals.begin(), signals.end());
    size_t stride = 1;
    for (const size_t side : {size_t(size.x), size_t(size.y), size_t(size.z)}) {
        std::vector<Precise> roots;
        for (size_t k = 0; k < side; ++k)
            roots.push_back(std::polar(1.0L, -2 * std::numbers::pi_v<long double> * k / side));
        std::vector<Precise> sums(values.size());
        for (size_t i = 0; i < values.size(); ++i) {
            const size_t k = i / stride % side;
            for (size_t j = 0; j < side; ++j) sums[i] += values[i - k * stride + j * stride] * roots[j * k % side];
        }
        values = std::move(sums);
        stride *= side;
    }
    Values half;
    for (size_t i = 0; i < values.size(); ++i)
        if (2 * (i % size.x) <= static_cast<size_t>(size.x))
            half.insert(half.end(), {static_cast<double>(values[i].real()), static_cast<double>(values[i].imag())});
    return half;
}

/// Where the layout stores real value `index`.
size_t stored_at(const FftLayout& layout, size_t index) {
    const auto [x, y, z] = layout.size;
    const Extent stored = layout.real_storage();
    return ((index / x / y / z * stored.z + index / x / y % z) * stored.y + index / x % y) * stored.x + index % x;
}

template <typename T>
Values transform(Backend& backend, const FftLayout& layout, const Values& signals) {
    const size_t reals = signal_count * layout.real_storage().elements();
    const size_t parts = signal_count * layout.spectrum().elements() * 2;
    const bool forward = layout.direction == FftDirection::forward;
    std::vector<T> host(forward ? reals : parts);
    if (forward)
        for (size_t i = 0; i < signals.size(); ++i) host[stored_at(layout, i)] = static_cast<T>(signals[i]);
    else
        std::ranges::copy(direct_transform(signals, layout.size), host.begin());

    const Buffer<T> input(backend, host);
    const Buffer<T> apart(backend, std::vector<T>(forward ? parts : reals, NAN));
    const Buffer<T>& output = layout.in_place ? input : apart;
    const auto plan = backend.plan_fft(layout);
    plan->run(input.data(), output.data(), signal_count);
    host = output.download();
    if (forward) return {host.begin(), host.end()};
    Values restored;
    for (size_t i = 0; i < signals.size(); ++i)
        restored.push_back(host[stored_at(layout, i)] / static_cast<double>(layout.size.elements()));
    return restored;
}

template <typename T>
Trial trial_of(const FftLayout& layout) {
    const auto [x, y, z] = layout.size;
    const bool forward = layout.direction == FftDirection::forward;
    const Values signals = make_signals(layout.size);
    return {fmt::format("{} x {} x {}, {}{}{}", x, y, z, forward ? "forward" : "inverse",
                        layout.in_place ? ", in place" : "", layout.padding.x > 0 ? ", padded" : ""),
            forward ? 2 * layout.spectrum().elements() : layout.size.elements(),
            [=] { return forward ? direct_transform(signals, layout.size) : signals; },
            [=](Backend& backend) { return transform<T>(backend, layout, signals); }};
}

}  // namespace

template <typename T, int rank>
Trials fft_trials() {
    Trials trials;
    for (const Extent size : sizes_of_rank(rank))
        for (const FftDirection direction : {FftDirection::forward, FftDirection::inverse}) {
            const FftLayout plain{
                .size = size, .batch = batch, .direction = direction, .double_precision = std::is_same_v<T, double>};
            FftLayout in_place = plain;
            in_place.in_place = true;
            FftLayout padded = plain;
            padded.padding = {3, 2, 1};
            for (const FftLayout& layout : {plain, in_place, padded}) trials.push_back(trial_of<T>(layout));
        }
    return trials;
}

template Trials fft_trials<float, 1>();
template Trials fft_trials<float, 2>();
template Trials fft_trials<float, 3>();
template Trials fft_trials<double, 1>();
template Trials fft_trials<double, 2>();
template Trials fft_trials<double, 3>();

}  // namespace corral::crosscheck
