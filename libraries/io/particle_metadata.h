#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/ctf.h"
#include "core/orientation.h"
#include "io/image_set.h"

// What Xmipp's or RELION's columns say about each image of a set. Values that are not numbers throw InputError.
namespace corral::io {

/// In ångströms: `stated` if the user gave one, else from the table, else from the stacks. Empty if unknown.
std::vector<float> read_pixel_sizes(const ImageSet& images, std::optional<double> stated = {});

/// Whether the rows have a defocus, or name a file that does.
bool has_ctfs(const ImageSet& images);
/// Empty if the rows have none. Throws InputError if they do but the pixel size is unknown.
std::vector<Ctf> read_ctfs(const ImageSet& images, std::span<const float> pixel_sizes);
inline std::vector<Ctf> read_ctfs(const ImageSet& images) {
    return has_ctfs(images) ? read_ctfs(images, read_pixel_sizes(images)) : std::vector<Ctf>{};
}

/// Zeros where the table has no angles.
std::vector<Direction> read_directions(const ImageSet& references);

/// The angles, shifts and flip in a row of an Xmipp table. A column that is absent counts as 0.
View read_view(const Table& table, size_t row);

/// The `ref` column, or RELION's class numbers; else the row, counted from 1.
std::vector<int64_t> read_reference_numbers(const ImageSet& references);

}  // namespace corral::io
