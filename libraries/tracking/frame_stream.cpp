#include "tracking/frame_stream.h"

#include <fmt/core.h>

#include "core/error.h"
#include "core/parallel.h"

namespace corral::tracking {
namespace {

// Enough to keep the threads busy while a GPU starts.
constexpr size_t frames_ahead_per_thread = 4;
constexpr size_t most_bytes_ahead = size_t{2} << 30;

/// 8-bit and 16-bit pictures stay as they are, which spares most of the transfer to a GPU.
io::Picture decode(const io::Stack& stack, size_t position) {
    using enum io::PixelType;
    const auto* pictures = dynamic_cast<const io::PictureStack*>(&stack);
    std::optional<io::Picture> stored;
    if (pictures != nullptr) {
        stored = pictures->decode(position);
        if (stored->type == uint8 || stored->type == uint16 || stored->type == float32) return std::move(*stored);
    }
    io::Picture picture(stack.shape(), float32);
    auto* pixels = reinterpret_cast<float*>(picture.row(0));
    if (stored)
        io::decode_pixels(stored->row(0), stored->type, false, picture.shape.pixels(), pixels);
    else
        stack.read(position, {pixels, picture.shape});
    return picture;
}

}  // namespace

Frame frame_of(const io::Picture& picture) {
    if (picture.type == io::PixelType::uint8) return {reinterpret_cast<const uint8_t*>(picture.row(0)), picture.shape};
    if (picture.type == io::PixelType::uint16)
        return {reinterpret_cast<const uint16_t*>(picture.row(0)), picture.shape};
    return {reinterpret_cast<const float*>(picture.row(0)), picture.shape};
}

FrameStream::FrameStream(const std::vector<std::string>& names, int threads) : sets_(names.size()) {
    if (names.empty()) throw InputError("no frames were named");
    parallel_ranges(names.size(), 1,
                    [&](size_t i, size_t /*last*/) { sets_[i] = std::make_unique<io::ImageSet>(names[i]); });
    for (size_t i = 0; i < names.size(); ++i) {
        const io::ImageSet& set = *sets_[i];
        if (set.shape() != shape())
            throw InputError(fmt::format("{}: is {}, but {} is {}", names[i], to_string(set.shape()), names.front(),
                                         to_string(shape())));
        for (size_t image = 0; image < set.size(); ++image)
            entries_.push_back({&set.stack(image), set.position(image), {}});
    }
    most_ahead_ =
        std::clamp<size_t>(most_bytes_ahead / (shape().pixels() * sizeof(float)), 1, frames_ahead_per_thread * threads);
    while (threads_.size() < std::min<size_t>(threads, size()))
        threads_.emplace_back([this](const std::stop_token& stop) { decode_ahead(stop); });
}

std::vector<std::string> FrameStream::files() const {
    std::vector<std::string> files;
    for (const auto& set : sets_) files.insert(files.end(), set->files().begin(), set->files().end());
    return files;
}

void FrameStream::decode_ahead(const std::stop_token& stop) {
    for (;;) {
        std::unique_lock lock(mutex_);
        room_.wait(lock, stop, [this] { return started_ < taken_ + most_ahead_; });
        if (stop.stop_requested() || started_ == size()) return;
        Entry& entry = entries_[started_++];
        lock.unlock();
        try {
            entry.picture.set_value(decode(*entry.stack, entry.position));
        } catch (...) {
            entry.picture.set_exception(std::current_exception());
        }
    }
}

io::Picture FrameStream::next() {
    std::unique_lock lock(mutex_);
    Entry& entry = entries_.at(taken_++);
    lock.unlock();
    room_.notify_one();
    return entry.picture.get_future().get();
}

}  // namespace corral::tracking
