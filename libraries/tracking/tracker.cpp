#include "tracking/tracker.h"

#include <fmt/core.h>

#include "core/error.h"

namespace corral::tracking {
namespace {

void check_points(std::span<const Point> points) {
    if (points.empty() || points.size() > limits::points)
        throw InputError(fmt::format("there are {} points; 1 to {} can be tracked", points.size(), limits::points));
    for (size_t i = 0; i < points.size(); ++i)
        if (!std::isfinite(points[i].x + points[i].y))
            throw InputError(fmt::format("point {} is at ({}, {})", i + 1, points[i].x, points[i].y));
}

void check_shape(Shape shape) {
    if (std::min(shape.width, shape.height) < 1 || std::max(shape.width, shape.height) > limits::image_side)
        throw InputError(fmt::format("a frame is {}; its sides must be 1 to {}", to_string(shape), limits::image_side));
}

}  // namespace

std::string_view to_string(Status status) {
    constexpr std::array<std::string_view, 8> names{"ok",      "edge",          "not finite", "flat", "low correlation",
                                                    "too far", "not converged", "lost"};
    return names.at(static_cast<size_t>(status));
}

void check_settings(const Settings& settings) {
    const auto check = [](std::string_view name, double value, double least, double most) {
        if (!(value >= least && value <= most))
            throw InputError(fmt::format("the {} is {:g}; it must be {} to {}", name, value, least, most));
    };
    check("half-size", settings.half_size, limits::least_half_size, limits::half_size);
    check("precision", settings.precision, 1, limits::precision);
    check("least score", settings.min_score, 0, 1);
}

Tracker::Tracker(Backend& backend, const Settings& settings, const Frame& base, std::span<const Point> points,
                 std::optional<size_t> cache_bytes)
    : backend_(backend), settings_(settings), kernels_(backend.tracking_kernels()) {
    check_settings(settings);
    check_points(points);
    origins_ = Buffer<Point>(backend, points);
    tracks_ = Buffer<Track>(backend, points.size());
    restart(points);
    convert(upload(base), base_);
    frame_.storage = Buffer<float>(backend, base_.storage.size());

    const size_t room = (cache_bytes ? *cache_bytes : backend.free_bytes() / 2) / sizeof(BaseData);
    data_ = Buffer<BaseData>(backend, std::clamp<size_t>(room, 1, points.size()));
    if (caches_base()) kernels_->prepare(job(0, {}));
}

void Tracker::track(const Frame& frame, Point shift) { track_resident(upload(frame), shift); }

void Tracker::track_resident(const Frame& frame, Point shift) {
    if (!std::isfinite(shift.x + shift.y)) throw InputError(fmt::format("a shift is ({}, {})", shift.x, shift.y));
    convert(frame, frame_);
    for (size_t first = 0; first < origins_.size(); first += data_.size()) {
        if (!caches_base()) kernels_->prepare(job(first, shift));
        kernels_->track(job(first, shift));
    }
    has_frame_ = true;
}

void Tracker::restart(std::span<const Point> starts) {
    check_points(starts);
    if (starts.size() != tracks_.size())
        throw InputError(fmt::format("there are {} starts for {} points", starts.size(), tracks_.size()));
    std::vector<Track> tracks(starts.size());
    for (size_t i = 0; i < starts.size(); ++i) tracks[i].position = starts[i];
    tracks_.upload(tracks);
    has_frame_ = false;
}

void Tracker::update_base() {
    if (!has_frame_) throw InputError("the base can only be replaced by a frame that has just been tracked");
    std::vector<Track> tracks = results();
    std::vector<Point> origins;
    for (Track& track : tracks) {
        origins.push_back(track.position);
        track.distortion = {};
        if (track.status != Status::ok) track.status = Status::lost;
    }
    origins_.upload(origins);
    tracks_.upload(tracks);
    std::swap(base_, frame_);
    has_frame_ = false;
    if (caches_base()) kernels_->prepare(job(0, {}));
}

Frame Tracker::upload(const Frame& frame) {
    check_shape(frame.shape);
    if (backend_.shares_host_memory()) return frame;
    return std::visit(
        [&]<typename T>(const T* pixels) {
            const size_t bytes = frame.shape.pixels() * sizeof(T);
            if (uploaded_.size() < bytes) uploaded_ = Buffer<std::byte>(backend_, bytes);
            backend_.copy(uploaded_.data(), pixels, bytes);
            return Frame{reinterpret_cast<const T*>(uploaded_.data()), frame.shape, frame.layout};
        },
        frame.pixels);
}

void Tracker::Image::resize(Backend& backend, Shape shape) {
    plane.shape = shape;
    if (storage.size() < plane.storage_size()) storage = Buffer<float>(backend, plane.storage_size());
    plane.storage = storage.data();
}

void Tracker::convert(const Frame& resident, Image& image) {
    check_shape(resident.shape);
    const bool removes_spikes = settings_.refinement == Refinement::affine;  // cpcorr keeps them
    Image& copy = removes_spikes ? raw_ : image;
    copy.resize(backend_, resident.shape);
    std::visit(
        [&]<typename T>(const T* pixels) {
            kernels_->for_each(Conversion<T>{pixels, resident.column_step(), resident.row_step(), copy.plane});
        },
        resident.pixels);
    kernels_->for_each(BorderFill{copy.plane});
    if (!removes_spikes) return;
    image.resize(backend_, resident.shape);
    kernels_->for_each(SpikeRemoval{copy.plane, image.plane});
    kernels_->for_each(BorderFill{image.plane});
}

Job Tracker::job(size_t first, Point shift) const {
    return {.settings = settings_,
            .base = base_.plane,
            .frame = frame_.plane,
            .shift = shift,
            .origins = origins_.data() + first,
            .data = data_.data(),
            .tracks = tracks_.data() + first,
            .count = std::min(data_.size(), origins_.size() - first)};
}

std::vector<Track> cpcorr(Backend& backend, std::span<const Point> moving_points, std::span<const Point> fixed_points,
                          const Frame& moving, const Frame& fixed, int half_size, int precision) {
    const Settings settings{
        .half_size = half_size, .precision = precision, .refinement = Refinement::peak, .retry_at_edges = false};
    Tracker tracker(backend, settings, fixed, fixed_points);
    tracker.restart(moving_points);
    tracker.track(moving);
    return tracker.results();
}

}  // namespace corral::tracking
