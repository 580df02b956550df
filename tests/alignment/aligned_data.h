#pragma once

#include "alignment/aligner.h"
#include "simulation/data_set.h"

namespace corral::testing {

inline Alignment align_data(Backend& backend, const simulation::DataSet& data, const AlignmentOptions& options = {}) {
    return align([&] { return std::vector{&backend}; }, {data.particles, data.ctfs}, {data.references, data.directions},
                 options);
}

/// The fraction of particles whose best match lies this close to the planted view.
inline double fraction_correct(const simulation::DataSet& data, const Alignment& alignment, double degrees,
                               double pixels) {
    double correct = 0;
    for (size_t i = 0; i < data.truth.size(); ++i) {
        const Match& best = alignment.of(i).front();
        correct += data.is_correct(i, {data.directions[best.reference], best.pose}, degrees, pixels) ? 1 : 0;
    }
    return correct / static_cast<double>(data.truth.size());
}

/// The fraction of particles whose best matches have the same reference, and poses within a tolerance.
inline double agreement(const Alignment& first, const Alignment& second, double degrees, double pixels) {
    const size_t particles = first.matches.size() / first.matches_per_particle;
    double same = 0;
    for (size_t i = 0; i < particles; ++i) {
        const Match& a = first.of(i).front();
        const Match& b = second.of(i).front();
        if (a.reference == b.reference && a.pose.flip == b.pose.flip &&
            std::abs(std::remainder(a.pose.psi_degrees - b.pose.psi_degrees, 360)) <= degrees &&
            std::hypot(a.pose.shift_x - b.pose.shift_x, a.pose.shift_y - b.pose.shift_y) <= pixels)
            ++same;
    }
    return same / static_cast<double>(particles);
}

inline std::span<float> pixels_of(ImagesInMemory& images) { return {images.view().data, images.view().size()}; }
inline std::span<float> pixels_of(ImagesInMemory& images, size_t index) {
    return {images.view().image(index), images.shape().pixels()};
}

}  // namespace corral::testing
