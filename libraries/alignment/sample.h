#pragma once

#include <vector>

#include "core/image_source.h"
#include "core/ranks.h"

namespace corral::alignment {

/// Up to `count` different images, in a random order that their pixels decide. Shuffling or repeating rows does not
/// change it; nor, in a set of up to 32,768 images, does moving them to other files or rescaling them.
std::vector<size_t> choose_sample(const ImageSource& images, size_t count, const Ranks& ranks);

}  // namespace corral::alignment
