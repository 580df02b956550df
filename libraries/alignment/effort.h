#pragma once

#include <array>
#include <cfloat>

namespace corral::alignment {

/// How hard the search looks. Each figure is relative to the data, so one effort suits most molecules.
struct Effort {
    float detail_share;  ///< the search's rings hold this part of the detail (see Schedule),
    float ample_detail;  ///< or this much,
    int most_rings;      ///< but are no more than these: its cost grows as their fifth power
    float kept_energy;   ///< the part of the templates that compression keeps
    float shift_step;    ///< radians of phase, at the templates' typical frequency
    float angle_step;    ///< radians of phase, at their typical angular order
    int shortlist;       ///< candidates that are refined, if there are many templates
};

/// Enough to calibrate from: a few wrong poses do no harm there.
inline constexpr Effort quick_effort{0.8F, 600, 17, 0.95F, 1.6F, 1.1F, 12};

/// Each costs about three times the one before. The later ones are for references that are much alike, as a rod's are.
inline constexpr std::array<Effort, 3> thorough_efforts{{{0.8F, 600, 25, 0.95F, 1.6F, 1.1F, 48},
                                                         {0.95F, FLT_MAX, 25, 0.985F, 1.2F, 0.75F, 96},
                                                         {0.99F, FLT_MAX, 25, 0.997F, 0.85F, 0.5F, 192}}};

}  // namespace corral::alignment
