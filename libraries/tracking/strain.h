#pragma once

#include <optional>
#include <span>
#include <vector>

#include "backend/tracking/job.h"

namespace corral::tracking {

/// The Green-Lagrange tensor, in the base image's axes. `xy` is half the engineering shear.
struct Strain {
    float xx = 0;
    float yy = 0;
    float xy = 0;
};

/// Strain from a plane fitted to the displacements around each point. The points need not be on a grid.
class StrainGauge {
public:
    /// By default the radius takes in about 20 neighbours.
    explicit StrainGauge(std::span<const Point> origins, std::optional<double> radius_px = std::nullopt);

    double radius_px() const { return radius_; }
    /// Only tracks whose status is ok count. The strain is NaN at the others, and where those within the radius lie on
    /// one line. Several threads may call it at once.
    std::vector<Strain> measure(std::span<const Track> tracks) const;

private:
    /// A stretch of `sorted_`.
    struct Run {
        uint32_t first = 0;
        uint32_t last = 0;
    };
    struct Site {
        Point origin;
        uint32_t index = 0;
        std::array<Run, 3> candidates;  ///< in its own band and the two beside it
    };

    double radius_;
    std::vector<Site> sorted_;  ///< in upright bands as wide as the radius, each from top to bottom
};

}  // namespace corral::tracking
