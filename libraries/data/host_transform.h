#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <sstream>

#include "backend/fft.h"
#include "core/error.h"
#include "data/fft_settings.h"

// What FFTwT and CudaFFT have in common.

namespace corral {

template <typename T>
std::string to_string(const FFTSettings<T>& settings) {
    std::ostringstream text;
    text << settings;
    return text.str();
}

/// One batch of the settings. Throws, as Xmipp does, std::logic_error for sizes that describe no transform.
template <typename T>
FftLayout layout_of(const FFTSettings<T>& settings) {
    const Dimensions real = settings.sDim();
    if (!real.isValid() || settings.batch() < 1 || settings.batch() > real.n() || (real.y() > 1 && real.x() < 2) ||
        (real.z() > 1 && real.y() < 2))
        throw std::logic_error(fmt::format("there is no transform of {}", to_string(settings)));
    if (static_cast<double>(real.xPadded()) * static_cast<double>(real.yPadded()) *
            static_cast<double>(real.zPadded()) >
        std::numeric_limits<int>::max())
        throw InputError(
            fmt::format("cannot transform {}: the limit is 2^31 - 1 values to a signal", to_string(settings)));
    const auto extent = [](size_t x, size_t y, size_t z) {
        return Extent{static_cast<int>(x), static_cast<int>(y), static_cast<int>(z)};
    };
    return {.size = extent(real.x(), real.y(), real.z()),
            .batch = settings.batch(),
            .direction = settings.isForward() ? FftDirection::forward : FftDirection::inverse,
            .in_place = settings.isInPlace(),
            .padding = extent(real.xPadded() - real.x(), real.yPadded() - real.y(), real.zPadded() - real.z()),
            .double_precision = std::is_same_v<T, double>};
}

/// The engine, if init() has made one for that direction.
template <typename Engine>
Engine& ready_for(FftDirection direction, const std::unique_ptr<Engine>& engine) {
    if (!engine) throw std::logic_error("call init() before transforming");
    if (engine->layout().direction != direction) throw std::logic_error("init() was given the other direction");
    return *engine;
}

/// Calls `transform(input, output, count)` for each batch of `signals`. Where signals grow, it goes from the last to
/// the first, so that with one array for both no output lands on input that is still to be read.
template <typename Transform>
void for_each_batch(const FftLayout& layout, size_t signals, const void* input, void* output,
                    const Transform& transform) {
    const size_t batches = divide_rounding_up(signals, layout.batch);
    for (size_t i = 0; i < batches; ++i) {
        const size_t first = layout.batch * (layout.output_bytes() > layout.input_bytes() ? batches - 1 - i : i);
        transform(static_cast<const std::byte*>(input) + first * layout.input_bytes(),
                  static_cast<std::byte*>(output) + first * layout.output_bytes(),
                  std::min(layout.batch, signals - first));
    }
}

}  // namespace corral
