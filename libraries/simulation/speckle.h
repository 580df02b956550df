#pragma once

#include <cstdint>
#include <vector>

#include "backend/tracking/job.h"

namespace corral::simulation {

/// A uniform distortion about the image's centre, then a shift.
struct Motion {
    tracking::Point shift;
    tracking::Distortion distortion{};
};

/// A painted specimen: light and dark Gaussian spots on grey. It is drawn from its formula, so motions are exact.
class Speckle {
public:
    /// `spot_px` is the spots' standard deviation. The pattern goes on for 64 pixels beyond the image.
    Speckle(Shape shape, double spot_px, uint64_t seed);

    Shape shape() const { return shape_; }
    tracking::Point moved(tracking::Point point, const Motion& motion) const;
    /// The mean is about 128 and the deviation about 30, before noise of the given deviation.
    std::vector<float> draw(const Motion& motion = {}, float noise = 0, uint64_t noise_seed = 0) const;

private:
    struct Spot {
        tracking::Point centre;
        float height;
    };

    Shape shape_;
    double spot_px_;
    std::vector<Spot> spots_;
};

/// Rounded and clipped.
std::vector<uint8_t> to_bytes(const std::vector<float>& pixels);

}  // namespace corral::simulation
