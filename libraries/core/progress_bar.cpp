#include "core/progress_bar.h"

#include <fmt/core.h>

#include <algorithm>

namespace corral {
namespace {

constexpr size_t bar_width = 30;
constexpr double seconds_between_redraws = 0.1;
constexpr double seconds_between_log_lines = 2;
constexpr size_t most_log_lines = 20;

std::string duration_text(double seconds) {
    if (seconds < 100) return fmt::format("{:.1f} s", seconds);
    if (seconds < 6000) return fmt::format("{:.1f} min", seconds / 60);
    return fmt::format("{:.1f} h", seconds / 3600);
}

}  // namespace

ProgressBar::ProgressBar(size_t total, std::string unit, std::FILE* stream, bool in_place)
    : total_(total), unit_(std::move(unit)), stream_(stream), in_place_(in_place) {}

ProgressBar::~ProgressBar() {
    if (in_place_ && shown_ > 0 && shown_ < total_) std::fputc('\n', stream_);
}

void ProgressBar::update(size_t done, double elapsed_seconds) {
    if (stream_ == nullptr || done <= shown_ || done > total_) return;
    const bool finished = done == total_;
    // The pace counts from the first report, because setting up comes before it.
    if (first_done_ == 0) {
        first_done_ = done;
        first_at_seconds_ = elapsed_seconds;
    }
    if (done <= first_done_ && !finished) return;
    const double waited = elapsed_seconds - shown_at_seconds_;
    const bool due = in_place_ ? waited >= seconds_between_redraws
                               : waited >= seconds_between_log_lines && (done - shown_) * most_log_lines >= total_;
    if (!due && !finished) return;
    shown_ = done;
    shown_at_seconds_ = elapsed_seconds;

    const double seconds_left = (elapsed_seconds - first_at_seconds_) * static_cast<double>(total_ - done) /
                                static_cast<double>(std::max<size_t>(1, done - first_done_));
    std::string line =
        fmt::format("[{:-<{}}] {} of {} {}, {}", std::string(bar_width * done / total_, '#'), bar_width, done, total_,
                    unit_, finished ? duration_text(elapsed_seconds) : duration_text(seconds_left) + " left");
    if (in_place_) line = "\r" + line + "\x1b[K";
    if (finished || !in_place_) line += '\n';
    std::fputs(line.c_str(), stream_);
    std::fflush(stream_);
}

}  // namespace corral
