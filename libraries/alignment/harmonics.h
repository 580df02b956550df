#pragma once

#include <vector>

#include "core/image_source.h"

namespace corral::alignment {

/// The references' spectra at low resolution, as Fourier series in the polar angle: at each radius,
/// Re G + Im G = sum over orders m of cosine_m cos(m theta) + sine_m sin(m theta).
/// Even orders make up the real part and odd ones the imaginary part. It is computed on the host, while a GPU starts.
struct Harmonics {
    static constexpr int orders = 48;
    static constexpr int most_rings = 25;
    static constexpr int radii_per_ring = 2;

    static float radius(int index) { return 1 + static_cast<float>(index) / radii_per_ring; }
    /// How many radii cover the points of the first `rings` rings.
    static int radii_for(int rings) { return (rings - 1) * radii_per_ring; }

    Harmonics(const ImageSource& references, int band_rings, float mask_radius);

    int radii() const { return radii_for(rings); }
    /// A matrix whose columns are radial profiles: each usable reference's cosine, then its sine.
    const float* profiles(int order) const { return values.data() + order * per_order; }

    int rings;
    std::vector<size_t> usable;  ///< positions of the references that are described here
    std::vector<size_t> blank;
    size_t per_order;
    std::vector<float> values;
    std::vector<std::vector<float>> covariances;  ///< for each order: radii x radii, the mean over the references
    std::vector<float> ring_power;                ///< [usable reference][ring]: the mean of |G|^2
};

}  // namespace corral::alignment
