#pragma once

#include "backend/image_kernels.h"

namespace corral::cpu {

inline constexpr int strip_width = 64;

/// Makes the columns of one result from `left` on, as many as a strip has.
void resample_strip(const Resampling& task, size_t image, int left);

}  // namespace corral::cpu
