#pragma once

#include "crosscheck/crosscheck.h"

namespace corral::crosscheck {

Trials apply_transform_trials();
Trials cart2polar_trials();
Trials padding_trials();
Trials transform_and_mask_trials();
Trials transform_to_rings_trials();
Trials magnitude_trials();

Trials convolution_trials();
Trials side_information_trials();
Trials shift_search_trials();
Trials turn_search_trials();
Trials both_searches_trials();

/// T is float or double.
template <typename T, int rank>
Trials fft_trials();

}  // namespace corral::crosscheck
