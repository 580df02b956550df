#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "core/image_view.h"

namespace corral::tracking {

/// Column and row, counted from 1: the centre of the top-left pixel is (1, 1).
struct Point {
    double x = 0;
    double y = 0;

    bool operator==(const Point&) const = default;
};

enum class Status : uint8_t { ok, edge, not_finite, flat, low_correlation, too_far, not_converged, lost };

/// The derivatives of the displacement (u, v) across a subset, since the base image.
struct Distortion {
    float ux = 0;
    float uy = 0;
    float vx = 0;
    float vy = 0;

    bool operator==(const Distortion&) const = default;
};

/// What is known of a point after a frame. Unless the status is ok, the position is where the search started.
struct Track {
    Point position;
    Distortion distortion;  ///< zero without refinement
    float score = 0;        ///< the magnitude of the normalised correlation; 0 where there is none
    Status status = Status::ok;

    bool operator==(const Track&) const = default;
};

enum class Refinement {
    affine,  ///< inverse-compositional Gauss-Newton, from the peak
    peak,    ///< cpcorr's quadratic fit alone
};

struct Settings {
    int half_size = 15;    ///< the subset's side is twice this plus 1, and the search window's four times plus 1
    int precision = 1000;  ///< the peak is rounded to 1 / precision pixels
    Refinement refinement = Refinement::affine;
    float min_score = 0.5F;
    bool rule_out_chance = true;  ///< a refined match must also beat what an unrelated piece of the pattern could score
    bool retry_at_edges = true;   ///< a start too near an edge moves to the nearest place where the subset fits
};

/// Column and row, counted from 0; or an offset.
struct Pixel {
    int x = 0;
    int y = 0;

    HOST_DEVICE bool operator==(const Pixel& other) const { return x == other.x && y == other.y; }
};

HOST_DEVICE inline Pixel nearest_pixel(Point point) {
    constexpr double far = 1e9;
    return {static_cast<int>(std::fmin(std::fmax(std::floor(point.x - 0.5), -far), far)),
            static_cast<int>(std::fmin(std::fmax(std::floor(point.y - 0.5), -far), far))};
}

/// A square of an image.
struct Patch {
    const float* centre = nullptr;
    int stride = 0;
    int half = 0;

    HOST_DEVICE int side() const { return 2 * half + 1; }
    HOST_DEVICE float count() const { return static_cast<float>(side() * side()); }
    HOST_DEVICE const float* at(int x, int y) const { return centre + static_cast<ptrdiff_t>(y) * stride + x; }
};

/// An image in device memory. Its outermost pixels repeat in a border, so that interpolation needs no tests, and a
/// vector's worth of slack lies before and after the whole.
struct Plane {
    static constexpr int border = 4;
    static constexpr int slack = 64;

    float* storage = nullptr;
    Shape shape;

    HOST_DEVICE int stride() const { return shape.width + 2 * border; }
    size_t storage_size() const { return static_cast<size_t>(stride()) * (shape.height + 2 * border) + 2 * slack; }
    HOST_DEVICE float* at(int x, int y) const {
        return storage + slack + static_cast<ptrdiff_t>(y + border) * stride() + (x + border);
    }
    HOST_DEVICE Patch patch(Pixel centre, int half) const { return {at(centre.x, centre.y), stride(), half}; }
    HOST_DEVICE bool fits(Pixel centre, int half) const {
        return centre.x >= half && centre.y >= half && centre.x < shape.width - half && centre.y < shape.height - half;
    }
};

/// One value for each parameter of the affine warp: (1, x, y) for u, then for v, with x and y in half-sizes.
using Parameters = std::array<float, 6>;

/// What a point needs of the base image, beyond its pixels.
struct BaseData {
    Status status = Status::ok;
    float window_mean = 0;
    float window_least = 0;
    float window_greatest = 0;

    // The rest is for refinement. The steepest-descent images are the subset's gradient times (1, x, y).
    float subset_mean = 0;
    float subset_sum = 0;  ///< less the mean, so not quite 0
    float subset_squares = 0;
    float least_score = 0;
    Parameters descent_sums{};
    Parameters descent_covariances{};  ///< with the subset
    std::array<Parameters, 6> inverse_hessian{};
};

/// Some points and a pair of images, all in device memory.
struct Job {
    Settings settings;
    Plane base;
    Plane frame;
    Point shift;  ///< added to each start
    const Point* origins = nullptr;
    BaseData* data = nullptr;
    Track* tracks = nullptr;
    size_t count = 0;
};

}  // namespace corral::tracking
