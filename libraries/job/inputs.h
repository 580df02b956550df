#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/ctf.h"
#include "core/pose.h"
#include "io/image_set.h"

// An alignment job from the files' side: what is read before it, and what is written after it.
namespace corral::job {

/// The particles and references that a command line names, checked against each other, with what their rows say.
struct Inputs {
    Inputs(const std::string& particles_name, const std::string& references_name,
           std::optional<double> stated_pixel_angstrom = {});

    /// Every table and stack, so that no output replaces one.
    std::vector<std::string> files() const;
    /// 1 if it is unknown.
    double pixel_angstrom(size_t particle = 0) const { return pixel_sizes.empty() ? 1 : pixel_sizes[particle]; }
    bool has_directions() const;

    io::ImageSet particles;
    io::ImageSet references;
    std::vector<float> pixel_sizes;  ///< of the particles, in ångströms; empty if unknown
    std::vector<Ctf> ctfs;           ///< empty if the rows have none, or if `ctf_fault` says why they are of no use
    std::string ctf_fault;
    std::vector<float> reference_pixel_sizes;  ///< empty if unknown, or if the user stated the pixel size
    std::vector<Direction> directions;
    std::vector<int64_t> reference_numbers;
};

}  // namespace corral::job
