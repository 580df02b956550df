#pragma once

#include <algorithm>
#include <vector>

namespace corral::alignment {

inline float median_of(std::vector<float> values) {
    std::ranges::nth_element(values, values.begin() + std::ssize(values) / 2);
    return values[values.size() / 2];
}

}  // namespace corral::alignment
