#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backend/tracking/job.h"

namespace corral::tracking {

/// Reads a text file with an x and a y on each line, or with a header that names those two columns. Values are parted
/// by commas, semicolons, tabs or spaces; with semicolons or tabs, decimal commas are understood. A file that has a
/// y_partner() holds the x alone, as a column or a matrix. Throws InputError, naming the line.
std::vector<Point> read_points(const std::string& path);

/// For the toolbox's grid_x.dat, gridx.dat and validx.dat: the file beside it that holds the y.
std::optional<std::string> y_partner(const std::string& path);

/// The corners that a grid's points may reach, inclusive.
struct Region {
    Point first;
    Point last;
};

/// Points `step` apart from the region's first corner, with y running fastest as in the toolbox.
std::vector<Point> make_grid(Region region, double step);

/// Where a search window fits in an image.
Region trackable_region(Shape shape, int half_size);

}  // namespace corral::tracking
