#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backend/backend.h"
#include "core/ctf.h"
#include "core/image_source.h"
#include "core/pose.h"
#include "core/ranks.h"

namespace corral {

struct Particles {
    const ImageSource& images;
    std::span<const Ctf> ctfs = {};  ///< one for each image, or none
};

struct References {
    const ImageSource& images;
    std::span<const Direction> directions = {};  ///< one for each image, or none
};

enum class Method {
    exhaustive,  ///< every pose at low resolution, then the best few refined
    iterative,   ///< Xmipp's: the best whole-pixel shift and whole-degree turn, in alternation
};

enum class Scoring {
    pooled,  ///< as xmipp_align_significant has it
    /// As xmipp_correlation has it. A reference and its mirror image are two candidates, correlations are taken within
    /// correlation_radius(), and a weight ranks a match among both its particle's and its reference's.
    two_way,
};

inline float correlation_radius(Shape shape) { return 0.48F * static_cast<float>(std::min(shape.width, shape.height)); }

struct AlignmentOptions {
    size_t keep_best = 1;                    ///< matches for each particle, at most one for each reference
    std::optional<float> max_shift_px = {};  ///< default: a quarter of the shorter side
    bool mirror = false;
    std::optional<CtfState> ctf = {};          ///< default: whichever explains the particles best
    std::optional<float> mask_radius_px = {};  ///< references count as empty beyond it
    std::optional<float> max_frequency = {};   ///< cycles per pixel; finer detail does not affect poses
    float pool_angle_degrees = 10;             ///< references this close share a pool of significance
    bool rank_by_weight = false;
    bool averages = false;
    Method method = Method::exhaustive;
    Scoring scoring = Scoring::pooled;
};

struct Match {
    uint32_t reference = 0;  ///< position among the references
    Pose pose;
    float correlation = 0;  ///< Pearson's; with pooled scoring, over the whole box
    float log_likelihood = 0;
    float weight = 0;  ///< significance, from 0 to 1
};

/// What was learnt about the data. Curves have a value for each ring of the spectrum, in cycles per box.
struct Calibration {
    std::vector<float> transfer;
    std::vector<float> noise_power;
    float shift_sigma_px = 0;
    CtfState ctf = CtfState::none;
    bool inverted_contrast = false;
    size_t effort = 1;  ///< of the search, from 1 to 3; each takes about three times as long as the one before
};

struct StageTime {
    std::string stage;
    double seconds = 0;
};

struct Alignment {
    size_t matches_per_particle = 0;  ///< keep_best, or the number of references that are not blank if that is less
    std::vector<Match> matches;       ///< particle after particle, best first
    std::vector<size_t> unusable_particles;  ///< constant or not finite; their matches hold zeros
    std::vector<size_t> blank_references;    ///< constant or not finite; they never match
    std::vector<float> averages;             ///< if asked for: an image for each reference, zeros if it has no match
    Calibration calibration;
    std::vector<StageTime> times;

    bool is_usable(size_t particle) const { return !std::ranges::binary_search(unusable_particles, particle); }
    std::span<const Match> of(size_t particle) const {
        return std::span(matches).subspan(particle * matches_per_particle, matches_per_particle);
    }
};

/// Gives the devices to share the work among. It is called as late as possible, because GPUs take a while to start.
using DeviceSupplier = std::function<std::vector<Backend*>()>;
/// Told how many particles are done; by one thread at a time.
using ProgressCallback = std::function<void(size_t done)>;

namespace alignment {
class Checkpoints;
}

/// How a job is shared among processes, and among runs. Every rank passes the same job, and gets the whole result.
struct Teamwork {
    const Ranks& ranks = Ranks::alone();
    alignment::Checkpoints* checkpoints = nullptr;  ///< on every rank, or on none
};

/// Finds the references that best explain each particle, and the poses.
Alignment align(const DeviceSupplier& devices, const Particles& particles, const References& references,
                const AlignmentOptions& options, const ProgressCallback& progress = {}, const Teamwork& teamwork = {});

}  // namespace corral
