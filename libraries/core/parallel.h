#pragma once

#include <cstddef>
#include <functional>

namespace corral {

/// Calls `body(first, last)` on OpenMP threads for ranges of at most `grain` items that together cover [0, count).
/// Ranges start in order. If some throw, the rest are skipped and the exception of the earliest comes out.
void parallel_ranges(size_t count, size_t grain, const std::function<void(size_t first, size_t last)>& body);

}  // namespace corral
