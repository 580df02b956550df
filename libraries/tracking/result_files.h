#pragma once

#include <deque>
#include <future>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/outputs.h"
#include "tracking/strain.h"

namespace corral::tracking {

struct FrameResults {
    size_t frame = 0;  ///< the base is 0
    std::span<const Point> origins;
    std::vector<Track> tracks;
    std::vector<Strain> strains;

    Point displacement(size_t point) const {
        return {tracks[point].position.x - origins[point].x, tracks[point].position.y - origins[point].y};
    }
};

/// One format of output.
class ResultFile {
public:
    ResultFile() = default;
    ResultFile(const ResultFile&) = delete;
    ResultFile& operator=(const ResultFile&) = delete;
    virtual ~ResultFile() = default;

    /// Text for append(), where that is the slow part. Several threads call it at once.
    virtual std::string format(const FrameResults& /*results*/) const { return {}; }
    /// Called for each frame in turn.
    virtual void append(const FrameResults& results, std::string_view text) = 0;
    virtual void finish() {}
};

/// By the name: .csv, .xmd or .star, .h5 or .hdf5, or validx.dat with validy.dat beside it. Nothing is written yet.
/// `frames` leaves out the base.
std::unique_ptr<ResultFile> create_result_file(io::Outputs& outputs, const std::string& path, size_t frames);
std::unique_ptr<ResultFile> create_hdf5_results(io::OutputFile& output, size_t frames);

/// Measures strain and writes results on background threads, while later frames are tracked.
class ResultStream {
public:
    /// Keeps references to its arguments.
    ResultStream(ResultFile& file, std::span<const Point> origins, const StrainGauge& gauge, int threads);

    /// These two throw what went wrong with an earlier frame.
    void add(std::vector<Track> tracks);
    void finish();

private:
    ResultFile& file_;
    std::span<const Point> origins_;
    const StrainGauge& gauge_;
    size_t most_pending_;
    size_t frames_ = 0;
    std::deque<std::shared_future<void>> pending_;
};

}  // namespace corral::tracking
