#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "backend/buffer.h"
#include "backend/tracking/kernels.h"
#include "tracking/frame.h"

namespace corral::tracking {

namespace limits {
constexpr int least_half_size = 2;
constexpr int half_size = 128;
constexpr int precision = 1'000'000;
constexpr int image_side = 32768;
constexpr size_t points = 50'000'000;
}  // namespace limits

/// Such as "low correlation".
std::string_view to_string(Status status);

/// Throws InputError for settings beyond the limits.
void check_settings(const Settings& settings);

/// Follows points from a base image through later frames, each starting from the result of the one before.
/// Frames may differ in size, type and layout. Bad arguments throw InputError.
class Tracker {
public:
    /// The points' base data is kept between frames if it fits in `cache_bytes`, which is by default half of the
    /// device's free memory. Otherwise it is made afresh for each frame, with the same results.
    Tracker(Backend& backend, const Settings& settings, const Frame& base, std::span<const Point> points,
            std::optional<size_t> cache_bytes = std::nullopt);

    /// Queues the work for a frame in host memory. `shift` is how far all points are expected to have moved.
    void track(const Frame& frame, Point shift = {});
    /// The same for a frame in the backend's device memory, which must stay there until the work is done.
    void track_resident(const Frame& frame, Point shift = {});
    /// Waits for the work.
    std::vector<Track> results() const { return tracks_.download(); }

    /// Forgets the frames so far; the next search starts from these positions.
    void restart(std::span<const Point> starts);
    /// Makes the last frame and its results the base. Points that were not found in it are lost from then on.
    void update_base();

    bool caches_base() const { return data_.size() == origins_.size(); }

private:
    struct Image {
        Buffer<float> storage;
        Plane plane;

        void resize(Backend& backend, Shape shape);
    };

    Frame upload(const Frame& frame);
    void convert(const Frame& resident, Image& image);
    Job job(size_t first, Point shift) const;

    Backend& backend_;
    Settings settings_;
    std::unique_ptr<TrackingKernels> kernels_;
    Buffer<std::byte> uploaded_;
    Image raw_;  ///< before its spikes are removed
    Image base_;
    Image frame_;
    Buffer<Point> origins_;
    Buffer<Track> tracks_;
    Buffer<BaseData> data_;
    bool has_frame_ = false;  ///< since the base was set, or the last restart
};

/// MATLAB's cpcorr: moves each of `moving_points` to where `moving` best matches `fixed` around its fixed point.
std::vector<Track> cpcorr(Backend& backend, std::span<const Point> moving_points, std::span<const Point> fixed_points,
                          const Frame& moving, const Frame& fixed, int half_size = 5, int precision = 10);

}  // namespace corral::tracking
