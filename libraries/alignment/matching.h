#pragma once

#include "alignment/ledger.h"
#include "alignment/matcher.h"

namespace corral::alignment {

/// What the correlation of a match is taken with.
struct ReferenceImages {
    size_t count;
    std::function<ImagesView<float>(const Worker&)> on_device;
    float radius;  ///< pixels beyond it do not count
};

/// Matches every particle, `per_particle` times, in stints. Between stints the ranks pool what they have found, it is
/// saved if that is due, and what is left is shared out afresh. Every rank gets the whole ledger.
Ledger match_all(Crew& crew, const ReferenceImages& references, const Matcher::Task& matcher, size_t per_particle,
                 const Particles& particles, const ProgressCallback& progress, const Teamwork& teamwork);

}  // namespace corral::alignment
