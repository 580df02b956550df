#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/image_view.h"
#include "core/orientation.h"

namespace corral::simulation {

/// A lumpy body without symmetry, made of Gaussian blobs. Its projections are exact: nothing is interpolated.
class Molecule {
public:
    /// It fits within 0.3 `box` pixels of the centre, and has detail down to a few pixels.
    Molecule(int box, uint64_t seed);

    /// Overwrites one image.
    void project(const View& view, ImagesView<float> image) const;
    /// The density in a cube, x fastest.
    std::vector<float> volume(int side) const;

private:
    struct Blob {
        std::array<double, 3> centre;
        double sigma;
        double height;  ///< of its projection
    };

    std::vector<Blob> blobs_;
};

}  // namespace corral::simulation
