#include "job/inputs.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/text.h"
#include "io/file.h"
#include "io/particle_metadata.h"

namespace corral::job {

Inputs::Inputs(const std::string& particles_name, const std::string& references_name,
               std::optional<double> stated_pixel_angstrom)
    : particles(particles_name),
      references(references_name),
      directions(io::read_directions(references)),
      reference_numbers(io::read_reference_numbers(references)) {
    if (particles.shape() != references.shape())
        throw InputError(fmt::format("the images of {} are {}, but the references of {} are {}; resize either",
                                     particles_name, to_string(particles.shape()), references_name,
                                     to_string(references.shape())));
    if (const Shape shape = references.shape(); shape.width == shape.height &&
                                                std::cmp_equal(references.size(), shape.width) &&
                                                is_among(io::extension_of(references_name), {"mrc", "map"}))
        throw InputError(fmt::format(
            "{0}: looks like a volume; project it into a gallery first or, if it is a stack, write {0}:mrcs",
            references_name));
    if (!stated_pixel_angstrom) reference_pixel_sizes = io::read_pixel_sizes(references);
    // Xmipp only copies these columns, so a table that it accepts must not fail here unless the CTF is asked for.
    try {
        pixel_sizes = io::read_pixel_sizes(particles, stated_pixel_angstrom);
        ctfs = io::read_ctfs(particles, pixel_sizes);
        if (pixel_sizes.empty())
            for (const Ctf& ctf : ctfs) pixel_sizes.push_back(ctf.pixel_angstrom);
    } catch (const InputError& error) {
        ctf_fault = error.what();
    }
}

std::vector<std::string> Inputs::files() const {
    std::vector<std::string> all = particles.files();
    all.insert(all.end(), references.files().begin(), references.files().end());
    return all;
}

bool Inputs::has_directions() const {
    return std::any_of(directions.begin(), directions.end(),
                       [](Direction direction) { return direction.rot_degrees != 0 || direction.tilt_degrees != 0; });
}

}  // namespace corral::job
