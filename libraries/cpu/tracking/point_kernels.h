#pragma once

#include <cstdint>
#include <vector>

#include "backend/tracking/refinement.h"

namespace corral::cpu {

/// Scans in 16-bit integers, on the widest vectors that the processor has. One thread may use it.
class Scanner {
public:
    tracking::Best scan(const tracking::Scan& scan);

    /// Kept from one scan to the next.
    struct Scratch {
        std::vector<int32_t> integers;
        std::vector<float> ranks;
    };

private:
    Scratch scratch_;
};

// These take the job's points from `first` to `last` (exclusive), on the calling thread.
void prepare_points(const tracking::Job& job, size_t first, size_t last);
void track_points(const tracking::Job& job, size_t first, size_t last, Scanner& scanner);

}  // namespace corral::cpu
