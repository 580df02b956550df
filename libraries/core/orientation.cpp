#include "core/orientation.h"

#include <algorithm>
#include <cmath>

namespace corral {
namespace {

struct Turn {
    explicit Turn(double degrees)
        : cos(std::cos(degrees * radians_per_degree)), sin(std::sin(degrees * radians_per_degree)) {}
    double cos;
    double sin;
};

}  // namespace

View without_flip(const View& view) {
    if (!view.pose.flip) return view;
    return {{std::remainder(view.direction.rot_degrees + 180, 360), 180 - view.direction.tilt_degrees},
            {std::remainder(180 - view.pose.psi_degrees, 360.0F), -view.pose.shift_x, view.pose.shift_y, false}};
}

Pose to_2d_convention(const Pose& pose) {
    const Turn psi(pose.psi_degrees);
    return {.psi_degrees = pose.flip ? pose.psi_degrees : -pose.psi_degrees,
            .shift_x = static_cast<float>(psi.cos * pose.shift_x - psi.sin * pose.shift_y),
            .shift_y = static_cast<float>(psi.sin * pose.shift_x + psi.cos * pose.shift_y),
            .flip = pose.flip};
}

Rotation euler_matrix(Direction direction, double psi_degrees) {
    const Turn rot(direction.rot_degrees);
    const Turn tilt(direction.tilt_degrees);
    const Turn psi(psi_degrees);
    const std::array across{tilt.cos * rot.cos, tilt.cos * rot.sin, -tilt.sin};
    const std::array down{-rot.sin, rot.cos, 0.0};
    Rotation matrix{};
    for (size_t axis = 0; axis < 3; ++axis) {
        matrix[0][axis] = psi.cos * across[axis] + psi.sin * down[axis];
        matrix[1][axis] = psi.cos * down[axis] - psi.sin * across[axis];
    }
    matrix[2] = {tilt.sin * rot.cos, tilt.sin * rot.sin, tilt.cos};
    return matrix;
}

Rotation rotation_of(const View& view) {
    const View proper = without_flip(view);
    return euler_matrix(proper.direction, proper.pose.psi_degrees);
}

double cosine_between(const Rotation& first, const Rotation& second) {
    double trace = 0;
    for (size_t row = 0; row < 3; ++row)
        for (size_t column = 0; column < 3; ++column) trace += first[row][column] * second[row][column];
    return std::clamp((trace - 1) / 2, -1.0, 1.0);
}

double degrees_between(const View& first, const View& second) {
    return std::acos(cosine_between(rotation_of(first), rotation_of(second))) / radians_per_degree;
}

}  // namespace corral
