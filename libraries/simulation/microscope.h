#pragma once

#include <span>

#include "core/ctf.h"
#include "core/image_view.h"

namespace corral::simulation {

/// At a frequency in cycles per pixel. It is written apart from the aligner's, in double precision, to check that one.
double ctf_value(const Ctf& ctf, double frequency_x, double frequency_y);

/// Multiplies the spectrum of each image by its CTF, or by the CTF's magnitude if `phase_flipped`.
void apply_ctfs(ImagesView<float> images, std::span<const Ctf> ctfs, bool phase_flipped);

}  // namespace corral::simulation
