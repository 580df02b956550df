#pragma once

#include <span>
#include <string>

#include "core/pose.h"

// Charts as inline SVG.
namespace corral::report {

std::string histogram(std::span<const float> values);
/// Value i is drawn at x = `first_x` + i.
std::string curve(std::span<const float> values, int first_x);
/// The whole sphere in Hammer's equal-area projection, with a dot whose area is its count at each direction.
std::string coverage_map(std::span<const Direction> directions, std::span<const size_t> counts);

}  // namespace corral::report
