#pragma once

#include <cmath>

#include "core/host_device.h"

namespace corral {

/// Sums over the pixels that two images share.
template <typename T>
struct Moments {
    T sum = 0;
    T squares = 0;
    T rounding = 0;  ///< a scatter no larger than this is rounding error, and the pixels count as flat

    /// The sum of squared deviations from the mean.
    HOST_DEVICE T scatter(T count) const { return squares - sum * (sum / count); }
};

/// Pearson's correlation, within [-1, 1], of `count` pairs of pixels; `undefined` if either side is flat or not finite.
template <typename T>
HOST_DEVICE T normalised_correlation(T products, Moments<T> a, Moments<T> b, T count, T undefined) {
    const T scatter_a = a.scatter(count);
    const T scatter_b = b.scatter(count);
    if (!(scatter_a > a.rounding && scatter_b > b.rounding)) return undefined;
    const T correlation = (products - a.sum * (b.sum / count)) / (std::sqrt(scatter_a) * std::sqrt(scatter_b));
    if (std::isnan(correlation)) return undefined;
    return correlation > 1 ? 1 : (correlation < -1 ? -1 : correlation);
}

}  // namespace corral
