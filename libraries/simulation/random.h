#pragma once

#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>
#include <random>

namespace corral::simulation {

/// The same numbers with every standard library, which the standard's own distributions do not promise.
class Random {
public:
    /// Each stream of a seed is independent of the others.
    Random(uint64_t seed, uint64_t stream) : engine_(seed * 0x9e3779b97f4a7c15 + stream) {}

    double uniform(double low = 0, double high = 1) {
        return low + (high - low) * static_cast<double>(engine_() >> 11) * 0x1p-53;
    }

    /// Two independent values of mean 0 and variance 1.
    std::complex<float> normal_pair() {
        const float radius = std::sqrt(-2 * std::log(static_cast<float>(1 - uniform())));
        return std::polar(radius, static_cast<float>(uniform(0, 2 * std::numbers::pi)));
    }

private:
    std::mt19937_64 engine_;
};

}  // namespace corral::simulation
