#pragma once

#include "core/image_view.h"

namespace corral::alignment {

struct FourNeighbours {
    float left, right, above, below;

    HOST_DEVICE float mean() const { return (left + right + above + below) / 4; }
};

/// One image, as a team inspects it.
struct Picture {
    const float* data;
    Shape shape;

    HOST_DEVICE float at(int x, int y) const { return data[y * shape.width + x]; }
    HOST_DEVICE int squared_radius(int x, int y) const {
        return (x - shape.width / 2) * (x - shape.width / 2) + (y - shape.height / 2) * (y - shape.height / 2);
    }

    /// A corner pixel that equals its neighbours, or null.
    HOST_DEVICE const float* flat_corner() const {
        for (int corner = 0; corner < 4; ++corner) {
            const int x = corner % 2 * (shape.width - 2);
            const int y = corner / 2 * (shape.height - 2);
            if (at(x, y) == at(x + 1, y) && at(x, y) == at(x, y + 1) && at(x, y) == at(x + 1, y + 1))
                return &data[y * shape.width + x];
        }
        return nullptr;
    }

    /// Calls `visit(x, y, neighbours)` for the pixels that have all four.
    template <typename Team, typename Visit>
    HOST_DEVICE void each_inner_pixel(const Team& team, const Visit& visit) const {
        team.each_pixel({shape.width - 2, shape.height - 2}, [&](int x, int y) {
            visit(x + 1, y + 1, FourNeighbours{at(x, y + 1), at(x + 2, y + 1), at(x + 1, y), at(x + 1, y + 2)});
        });
    }
};

}  // namespace corral::alignment
