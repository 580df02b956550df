#pragma once

#include <cmath>
#include <numbers>

#include "core/host_device.h"
#include "core/pose.h"

namespace corral {

/// A position in an image, or a step between two, in pixels.
struct Position {
    float x = 0;
    float y = 0;
};

/// (cos, sin) of a fraction of the full circle.
HOST_DEVICE inline Position unit_vector(float turns) {
#ifdef __CUDA_ARCH__
    Position unit;
    sincospif(2 * turns, &unit.y, &unit.x);
    return unit;
#else
    const double radians = 2 * std::numbers::pi * turns;
    return {static_cast<float>(std::cos(radians)), static_cast<float>(std::sin(radians))};
#endif
}

/// Moves the point p, counted from the image's centre, to M p + t. In memory it is Xmipp's row-major 3 x 3 matrix.
struct Transform {
    float xx = 1, xy = 0, tx = 0;
    float yx = 0, yy = 1, ty = 0;
    float last_row[3] = {0, 0, 1};  // NOLINT(modernize-avoid-c-arrays)

    HOST_DEVICE static Transform shift(float x, float y) { return {1, 0, x, 0, 1, y}; }
    /// Turns the x axis towards the y axis.
    HOST_DEVICE static Transform turn(float degrees) {
        const Position unit = unit_vector(degrees / 360);
        return {unit.x, -unit.y, 0, unit.y, unit.x, 0};
    }
    HOST_DEVICE static Transform mirror_x() { return {-1, 0, 0, 0, 1, 0}; }

    HOST_DEVICE float determinant() const { return xx * yy - xy * yx; }

    HOST_DEVICE Transform inverse() const {
        const float scale = 1 / determinant();
        return {yy * scale,  -xy * scale, (xy * ty - yy * tx) * scale,
                -yx * scale, xx * scale,  (yx * tx - xx * ty) * scale};
    }

    /// `first`, and then this one.
    HOST_DEVICE Transform operator*(const Transform& first) const {
        return {xx * first.xx + xy * first.yx, xx * first.xy + xy * first.yy, xx * first.tx + xy * first.ty + tx,
                yx * first.xx + yy * first.yx, yx * first.xy + yy * first.yy, yx * first.tx + yy * first.ty + ty};
    }
};
static_assert(sizeof(Transform) == 9 * sizeof(float));

/// What brings an image that has this pose into register with its reference.
HOST_DEVICE inline Transform aligning_transform(const Pose& pose) {
    const Transform proper = Transform::turn(pose.psi_degrees) * Transform::shift(pose.shift_x, pose.shift_y);
    return pose.flip ? proper * Transform::mirror_x() : proper;
}

/// The reverse of aligning_transform, for a transform that does not scale or shear.
inline Pose pose_aligned_by(const Transform& transform) {
    const float cosine = transform.yy;
    const float sine = -transform.xy;
    return {.psi_degrees = std::atan2(sine, cosine) * 180 / std::numbers::pi_v<float>,
            .shift_x = cosine * transform.tx + sine * transform.ty,
            .shift_y = cosine * transform.ty - sine * transform.tx,
            .flip = transform.determinant() < 0};
}

}  // namespace corral
