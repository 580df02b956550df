#pragma once

#include <array>
#include <numbers>

#include "core/pose.h"

// Conversions between the ways in which files state a pose. docs/formats.md has the formulas.
namespace corral {

inline constexpr double radians_per_degree = std::numbers::pi / 180;

/// Three Euler angles and a shift. With `pose.flip` set it is not a rotation of the molecule as it stands.
struct View {
    Direction direction;
    Pose pose;
};

/// The same image of the molecule, from the opposite side if that is what it takes to do without a flip.
View without_flip(const View& view);

/// Xmipp's 2D convention, image(x) = reference(F R(psi) x + shift), for a pose in the projection convention.
Pose to_2d_convention(const Pose& pose);

/// ZYZ, as in Xmipp and RELION: the first two rows take a point of the molecule to its place in the projection.
using Rotation = std::array<std::array<double, 3>, 3>;
Rotation euler_matrix(Direction direction, double psi_degrees);
Rotation rotation_of(const View& view);

using ViewAxis = std::array<double, 3>;
inline ViewAxis axis_of(Direction direction) { return euler_matrix(direction, 0)[2]; }

/// The angle of the smallest turn of the molecule that takes one view to the other.
double degrees_between(const View& first, const View& second);
/// The cosine of that angle.
double cosine_between(const Rotation& first, const Rotation& second);

}  // namespace corral
