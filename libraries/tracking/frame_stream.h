#pragma once

#include <condition_variable>
#include <future>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "io/image_set.h"
#include "io/picture.h"
#include "tracking/frame.h"

namespace corral::tracking {

/// Views a picture of 8-bit, 16-bit or float pixels, such as FrameStream gives.
Frame frame_of(const io::Picture& picture);

/// The frames of a sequence, in order, decoded ahead on background threads. Memory does not grow with their number.
class FrameStream {
public:
    /// Checks every header, and that all frames have one size, before it starts to decode.
    FrameStream(const std::vector<std::string>& names, int threads);

    size_t size() const { return entries_.size(); }
    Shape shape() const { return sets_.front()->shape(); }
    std::vector<std::string> files() const;

    /// Waits for the next frame, of which there must be one.
    io::Picture next();

private:
    struct Entry {
        const io::Stack* stack;
        size_t position;
        std::promise<io::Picture> picture;
    };

    void decode_ahead(const std::stop_token& stop);

    std::vector<std::unique_ptr<io::ImageSet>> sets_;
    std::vector<Entry> entries_;
    size_t most_ahead_ = 0;
    std::mutex mutex_;
    std::condition_variable_any room_;
    size_t started_ = 0;
    size_t taken_ = 0;
    std::vector<std::jthread> threads_;  ///< last, because they use the rest
};

}  // namespace corral::tracking
