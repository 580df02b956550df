#pragma once

#include <cstddef>
#include <functional>

namespace corral {

/// Calls `body(first, last)` on OpenMP threads for ranges of at most `grain` items that together cover [0, count).
/// Ranges start in order. If some throw, the rest are skipped and the exception of the earliest comes out.
/// `threads` of 0 means OpenMP's default.
void parallel_ranges(size_t count, size_t grain, const std::function<void(size_t first, size_t last)>& body,
                     int threads = 0);

/// Calls `body(index)` for each index below `count`, `grain` of them at a time.
template <typename Body>
void parallel_for(size_t count, const Body& body, size_t grain = 1) {
    parallel_ranges(count, grain, [&](size_t first, size_t last) {
        for (size_t index = first; index < last; ++index) body(index);
    });
}

}  // namespace corral
