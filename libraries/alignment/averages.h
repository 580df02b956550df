#pragma once

#include "alignment/crew.h"

namespace corral::alignment {

/// For each of the references, the weighted mean of the particles that match it, each laid on the reference.
/// Where the particles carry a CTF, it is their Wiener estimate instead.
std::vector<float> class_averages(Crew& crew, const Ranks& ranks, const Particles& particles,
                                  const Alignment& alignment, size_t references);

}  // namespace corral::alignment
