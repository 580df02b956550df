#pragma once

#include <memory>
#include <variant>

#include "backend/alignment/average_steps.h"
#include "backend/alignment/clean_step.h"
#include "backend/alignment/image_steps.h"
#include "backend/alignment/refine_step.h"
#include "backend/alignment/ring_steps.h"
#include "backend/alignment/shortlist_steps.h"
#include "backend/buffer.h"

namespace corral::alignment {

/// Arithmetic that is the same on every backend. A step has `jobs` independent jobs, and a call operator that does one
/// of them with a team: `team_size` threads on a GPU, one on the CPU. A team offers
///   size, lane()               the number of threads, and this one's place
///   each_pixel(shape, f)       shares out the calls f(x, y)
///   each_gathered(n, locate, fetch, use)   shares out the calls use(i, fetch(locate(i)))
///   sum(values...), max(v)     totals over the team, known to all of it
///   enumerate(flag, counter)   the next values of the counter for lanes whose flag is set, in lane order; else -1
///   barrier()                  makes what the team has written visible to all of it
///   shared_add, shared_max     atomic updates of memory that other teams and queues update too
using Step = std::variant<Standardise, Clean, Apodise, Whiten, InvertPower, Shortlist, TallyScores, Refine,
                          CompareRings, Correlate, AddImages, AddSpectra>;

/// Computes the spectra of images of one shape in one layout, for the queue that planned it.
class BandTransform {
public:
    virtual ~BandTransform() = default;
    /// Device memory that run() needs for each image.
    virtual size_t scratch_bytes() const = 0;
    virtual void run(ImagesView<const float> images, std::byte* scratch, Complex* spectra) = 0;
};

/// A SearchModel on a device. It does not change, so all queues of the device share it.
class Search {
public:
    Search(Backend& backend, const SearchModel& model, int references);
    virtual ~Search() = default;

    const SearchTables& tables() const { return tables_; }
    virtual size_t feature_bytes() const = 0;
    /// Fills the batch's features, and its keys with the best of every shift and angle.
    virtual void score(Backend& queue, const SearchBatch& batch) const = 0;
    virtual void find_angles(Backend& queue, const SearchBatch& batch, const Pick* picks, int per_particle,
                             Candidate* candidates) const = 0;

private:
    Buffer<Shift> shifts_;
    Buffer<float> penalties_;
    Buffer<int> orders_;
    Buffer<Complex> coefficients_;
    Buffer<Complex> turns_;
    SearchTables tables_;
};

/// The aligner's operations on one queue. On the CPU they use the calling thread alone: callers run a queue per thread.
class Kernels {
public:
    virtual ~Kernels() = default;

    /// How the device is best kept busy.
    struct Appetite {
        int queues;
        size_t batch_pixels;
        size_t scratch_bytes;  ///< for each queue
    };
    virtual Appetite appetite() const = 0;

    virtual void run(const Step& step) = 0;
    virtual std::unique_ptr<BandTransform> plan_transform(Shape shape, SpectrumLayout layout) = 0;
    virtual std::unique_ptr<Search> prepare_search(const SearchModel& model, int references) = 0;
};

}  // namespace corral::alignment
