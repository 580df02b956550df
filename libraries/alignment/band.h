#pragma once

#include <vector>

#include "backend/alignment/model.h"
#include "backend/buffer.h"

namespace corral::alignment {

/// The points of a BandView, in host memory.
struct Band {
    Band(int box, int rings);

    int rings() const { return static_cast<int>(ring_start.size()) - 1; }
    int points_in(int ring) const { return ring_start[ring + 1] - ring_start[ring]; }

    int box;
    std::vector<float> kx, ky;
    std::vector<int> ring_start;
};

/// A copy of a band on a device.
class DeviceBand {
public:
    DeviceBand(Backend& backend, const Band& band)
        : host_(band), kx_(backend, band.kx), ky_(backend, band.ky), ring_start_(backend, band.ring_start) {}

    BandView view(int rings) const {
        return {kx_.data(), ky_.data(), ring_start_.data(), rings, host_.ring_start[rings], host_.box};
    }

private:
    const Band& host_;
    Buffer<float> kx_, ky_;
    Buffer<int> ring_start_;
};

}  // namespace corral::alignment
