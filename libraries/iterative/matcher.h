#pragma once

#include <mutex>

#include "alignment/matcher.h"
#include "iterative/chains.h"

namespace corral::iterative {

using alignment::Arena;
using alignment::Batch;
using alignment::Crew;
using alignment::Worker;

/// Runs both chains on every pair of a particle, or its mirror image, and a reference. It must not outlive the crew.
class Matcher {
public:
    /// Prepares the references on every device. Blank ones keep their places, but never match.
    Matcher(Crew& crew, const ImageSource& references, alignment::PoseSpace poses, float mask_radius_px);

    ImagesView<float> images(const Worker& worker) const {
        return {devices_[worker.device_index()].images.data(), shape_, size_};
    }
    const std::vector<size_t>& blank() const { return blank_; }

    /// Tries a few particles with either sign. Returns whether all are to be matched with their contrast inverted.
    bool settle_contrast(Crew& crew, const ImageSource& particles, const Ranks& ranks);

    /// Finds the best `keep` matches of each particle.
    alignment::Matcher::Task task(size_t keep) { return std::bind_front(&Matcher::prepare, this, keep); }

private:
    struct OnDevice {
        Buffer<float> images;
        Buffer<std::complex<float>> spectra;
        Buffer<float> sums;
        Buffer<float> squares;
        Buffer<std::complex<float>> rings;
    };
    using Scorer = std::function<std::vector<alignment::Candidate>(const Batch&, bool negated)>;

    size_t hands() const { return poses_.mirror ? 2 : 1; }
    size_t usable() const { return size_ - blank_.size(); }
    PreparedReferences prepared(const Worker& worker) const;
    Chains& chains_of(const Worker& worker);
    /// Its candidates are those of each particle in turn: every usable reference, in each hand. `score` is the
    /// correlation.
    Scorer prepare_scorer(Worker& worker, Arena& arena, size_t count);
    alignment::Matcher::Job prepare(size_t keep, Worker& worker, Arena& arena, size_t count);

    Shape shape_;
    size_t size_;
    alignment::PoseSpace poses_;
    Geometry geometry_;
    bool negated_ = false;
    std::vector<OnDevice> devices_;
    std::vector<size_t> capacities_;  ///< of the chains of each device's workers
    std::vector<size_t> blank_;

    std::mutex mutex_;
    std::map<const Worker*, std::unique_ptr<Chains>> chains_;
};

}  // namespace corral::iterative
