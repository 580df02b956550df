#pragma once

#include "alignment/consensus.h"
#include "alignment/gallery.h"
#include "alignment/schedule.h"
#include "alignment/search_design.h"

namespace corral::alignment {

/// What a Matcher found for a batch.
struct BatchMatches {
    std::vector<Candidate> candidates;  ///< for each particle its best references, best first
    std::vector<float> search_scores;   ///< each particle's best; see Shortlist
    std::vector<Levels> levels;
    const Candidate* on_device = nullptr;  ///< the same candidates
    SpectraView spectra;                   ///< the particles', on the device
};

/// Searches every pose of every reference at low resolution, then refines the few best, under one weighting.
class Matcher {
public:
    using Job = std::function<BatchMatches(const Batch&, ScoreTally)>;
    /// For use in a Crew::Task.
    using Task = std::function<Job(Worker&, Arena&, size_t count)>;

    /// Keeps `keep` different references for each particle. Its spectra cover `spectrum_rings` or more.
    Matcher(const Crew& crew, const Gallery& gallery, const Weighting& weighting, PoseSpace poses, int keep,
            const Effort& effort, Consensus consensus, int spectrum_rings = 0);

    Task task() const { return std::bind_front(&Matcher::prepare, this); }

private:
    struct OnDevice {
        std::unique_ptr<Search> search;
        Buffer<float> whitening;
        Buffer<float> gain;
        Buffer<float> ring_energy;
    };
    struct Buffers;

    Job prepare(Worker& worker, Arena& arena, size_t count) const;
    void shortlist(Worker& worker, const Batch& batch, const Buffers& buffers, ScoreTally tally) const;
    std::vector<Candidate> refine(const Worker& worker, size_t count, const Buffers& buffers) const;

    const Gallery& gallery_;
    Consensus consensus_;
    CtfState ctf_;
    ShiftPrior prior_;
    PoseSpace poses_;
    int keep_;
    Schedule schedule_;
    SpectrumLayout layout_;
    std::vector<OnDevice> devices_;
};

}  // namespace corral::alignment
