#pragma once

#include "backend/correlation.h"

// The method of Xmipp's correlation header: the best shift and the best turn, in alternation.

namespace corral::iterative {

/// Where images are compared.
struct Geometry {
    Geometry(float mask_radius_px, float longest_shift_px);

    float radius;
    float max_shift;
    int reach;     ///< of one shift step, along each axis
    Shape padded;  ///< leaves room for the mask at every shift
    Shape polar;

    Shape lags() const { return {2 * reach + 1, 2 * reach + 1}; }
};

/// References in device memory, as the steps read them.
struct PreparedReferences {
    ImagesView<std::complex<float>> spectra;
    ImagesView<float> sums;
    ImagesView<float> squares;
    ImagesView<std::complex<float>> rings;

    PreparedReferences slice(size_t first, size_t count) const {
        return {spectra.slice(first, count), sums.slice(first, count), squares.slice(first, count),
                rings.slice(first, count)};
    }
};

/// Every particle against every reference. Pair i is of particle i % particles.count, and each reference has a run of
/// consecutive pairs. All the runs must start from the same transforms.
struct Pairs {
    PreparedReferences references;
    ImagesView<const float> particles;
    bool negated = false;  ///< the particles' contrast is inverted first
    Transform* transforms = nullptr;
    float* peaks = nullptr;  ///< receives the final correlations
    size_t count = 0;
};

enum class FirstStep { shift, turn };

/// Runs chains of steps on one queue.
class Chains {
public:
    static size_t bytes_per_pair(const Geometry& geometry);

    Chains(Backend& backend, const Geometry& geometry, size_t capacity);

    /// The most references, or pairs, that one call takes.
    size_t capacity() const { return capacity_; }
    float mask_area() const { return mask_area_; }

    void prepare(ImagesView<const float> references, const PreparedReferences& prepared);
    /// Three turns, each followed by a shift, and one more shift in front if that is the first step.
    void run(const Pairs& pairs, FirstStep first);

private:
    MaskedImages masked(ImagesView<const float> images, const Transform* transforms, const float* mask, size_t count);
    Spectra rings(ImagesView<const float> images, const Transform* transforms, const float* weights, size_t count);
    /// `poses` is how many different ones the particles are in, and so how many images must be made.
    void shift(const Pairs& pairs, size_t poses);
    void turn(const Pairs& pairs, size_t poses);
    Registration registration(const Pairs& pairs) const;

    Backend& backend_;
    Geometry geometry_;
    size_t capacity_;
    float mask_area_ = 0;
    Buffer<float> masks_;         ///< the disc, then its negative
    Buffer<float> ring_weights_;  ///< the radii, then their negatives
    Buffer<std::complex<float>> mask_spectrum_;
    Buffer<float> overlap_;
    Buffer<float> resampled_;
    Buffer<std::complex<float>> spectra_;
    Buffer<float> sums_;
    Fft<float> padded_fft_;
    Fft<float> ring_fft_;
    ShiftSearch shift_search_;
    TurnSearch turn_search_;
};

}  // namespace corral::iterative
