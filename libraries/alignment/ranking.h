#pragma once

#include <span>
#include <vector>

#include "backend/alignment/model.h"

namespace corral::alignment {

/// The same number of candidates for each particle of a batch, best first.
class Ranking {
public:
    Ranking(std::vector<Candidate> candidates, size_t particles);

    std::span<Candidate> of(size_t particle) { return std::span(candidates_).subspan(particle * length_, length_); }

    /// Each particle's first `count`. Unless `distinct_among` is 0, it is the number of references, and each is taken
    /// at most once.
    std::vector<Candidate> leaders(size_t count, int distinct_among = 0) const;

    /// Takes the leaders back with better scores. The others gain as much as the leader that gained least, which
    /// keeps them comparable, and behind.
    void update(std::span<const Candidate> refined);

private:
    std::vector<Candidate> candidates_;
    size_t particles_;
    size_t length_;
};

}  // namespace corral::alignment
