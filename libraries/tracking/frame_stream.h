#pragma once

#include <deque>
#include <future>
#include <memory>
#include <string>
#include <vector>

#include "io/image_set.h"
#include "io/picture.h"
#include "tracking/frame.h"

namespace corral::tracking {

/// Views a picture of 8-bit, 16-bit or float pixels, such as FrameStream gives.
Frame frame_of(const io::Picture& picture);

/// The frames of a sequence, in order, decoded ahead on background threads. Only a few are in memory at a time.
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
    };

    void start_next();

    std::vector<std::unique_ptr<io::ImageSet>> sets_;
    std::vector<Entry> entries_;
    size_t started_ = 0;
    std::deque<std::future<io::Picture>> decoding_;  ///< last, because it waits for threads that use the rest
};

}  // namespace corral::tracking
