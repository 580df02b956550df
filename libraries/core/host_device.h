#pragma once

/// Marks arithmetic that both backends compile.
#ifdef __CUDACC__
#define HOST_DEVICE __host__ __device__
#else
#define HOST_DEVICE
#endif

/// The same, for arithmetic whose values must stay in registers.
#define CORRAL_INLINE HOST_DEVICE __attribute__((always_inline)) inline

namespace corral {

template <typename T>
HOST_DEVICE constexpr T divide_rounding_up(T value, T divisor) {
    return (value + divisor - 1) / divisor;
}

template <typename T>
HOST_DEVICE constexpr T round_up(T value, T multiple) {
    return divide_rounding_up(value, multiple) * multiple;
}

}  // namespace corral
