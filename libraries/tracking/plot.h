#pragma once

#include <span>

#include "backend/tracking/job.h"
#include "io/outputs.h"
#include "tracking/frame.h"

namespace corral::tracking {

/// Writes a PNG of the base image with an arrow from each origin, coloured by its length, and a colour scale in pixels
/// below. Arrows are scaled to the points' spacing. Points that were not found are red crosses.
void plot_displacements(io::OutputFile& output, const Frame& base, std::span<const Point> origins,
                        std::span<const Track> tracks);

}  // namespace corral::tracking
