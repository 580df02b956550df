#include "alignment/ranking.h"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <utility>

#include "alignment/scramble.h"

namespace corral::alignment {
namespace {

/// Equal scores, which identical references give, are ordered by a hash of the score: evenly, yet reproducibly.
bool is_better(const Candidate& a, const Candidate& b) {
    if (a.score != b.score) return a.score > b.score;
    const auto lot = [](const Candidate& c) {
        return scramble(uint64_t{std::bit_cast<uint32_t>(c.score)} << 32U | (2 * c.reference + c.mirrored));
    };
    return lot(a) < lot(b);
}

}  // namespace

Ranking::Ranking(std::vector<Candidate> candidates, size_t particles)
    : candidates_(std::move(candidates)), particles_(particles), length_(candidates_.size() / particles) {
    for (size_t particle = 0; particle < particles_; ++particle) std::ranges::sort(of(particle), is_better);
}

std::vector<Candidate> Ranking::leaders(size_t count, int distinct_among) const {
    std::vector<Candidate> kept;
    kept.reserve(particles_ * count);
    std::vector<size_t> last_taken_by(distinct_among, SIZE_MAX);
    for (size_t particle = 0; particle < particles_; ++particle)
        for (const Candidate* next = &candidates_[particle * length_]; kept.size() < (particle + 1) * count; ++next)
            if (distinct_among == 0 || std::exchange(last_taken_by[next->reference], particle) != particle)
                kept.push_back(*next);
    return kept;
}

void Ranking::update(std::span<const Candidate> refined) {
    const size_t count = refined.size() / particles_;
    for (size_t particle = 0; particle < particles_; ++particle) {
        const std::span<Candidate> own = of(particle);
        float least_gain = FLT_MAX;
        for (size_t place = 0; place < count; ++place) {
            const Candidate& better = refined[particle * count + place];
            least_gain = std::min(least_gain, better.score - own[place].score);
            own[place] = better;
        }
        std::ranges::sort(own.first(count), is_better);
        for (Candidate& other : own.subspan(count)) {
            other.signal = std::max(other.signal + least_gain, 0.F);
            other.score = std::min(other.score + least_gain, own[count - 1].score);
        }
    }
}

}  // namespace corral::alignment
