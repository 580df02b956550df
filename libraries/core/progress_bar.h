#pragma once

#include <chrono>
#include <cstdio>
#include <string>

namespace corral {

class Stopwatch {
public:
    double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
    /// The seconds so far; it then starts again.
    double lap() {
        const double elapsed = seconds();
        start_ = Clock::now();
        return elapsed;
    }

private:
    using Clock = std::chrono::steady_clock;
    Clock::time_point start_ = Clock::now();
};

/// Shows how much is done and the time left: in place, for a terminal, or as a few whole lines, for a log file.
class ProgressBar {
public:
    /// `unit` is what is counted, such as "particles". A null stream shows nothing.
    ProgressBar(size_t total, std::string unit, std::FILE* stream, bool in_place);
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar();

    void update(size_t done) { update(done, stopwatch_.seconds()); }
    void update(size_t done, double elapsed_seconds);

private:
    size_t total_;
    std::string unit_;
    std::FILE* stream_;
    bool in_place_;
    Stopwatch stopwatch_;
    size_t first_done_ = 0;
    double first_at_seconds_ = 0;
    size_t shown_ = 0;
    double shown_at_seconds_ = 0;
};

}  // namespace corral
