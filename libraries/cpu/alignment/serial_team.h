#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

#include "core/image_view.h"

namespace corral::cpu {

/// The team of one that does a step's jobs on the CPU; backend/alignment/kernels.h says what a team offers.
struct SerialTeam {
    static constexpr int size = 1;
    static int lane() { return 0; }

    template <typename Function>
    static void each_pixel(Shape shape, const Function& function) {
        for (int y = 0; y < shape.height; ++y)
            for (int x = 0; x < shape.width; ++x) function(x, y);
    }

    /// Scattered reads get a loop of their own, so that the loops before and after it can be vectorised.
    template <typename Locate, typename Fetch, typename Use>
    static void each_gathered(int count, const Locate& locate, const Fetch& fetch, const Use& use) {
        constexpr int chunk = 256;
        std::array<int, chunk> places;
        std::array<decltype(fetch(0)), chunk> fetched;
        for (int first = 0; first < count; first += chunk) {
            const int length = std::min(chunk, count - first);
            for (int i = 0; i < length; ++i) places[i] = locate(first + i);
            for (int i = 0; i < length; ++i) fetched[i] = fetch(places[i]);
            for (int i = 0; i < length; ++i) use(first + i, fetched[i]);
        }
    }

    template <typename... Values>
    static void sum(Values&... /*values*/) {}
    static uint32_t max(uint32_t value) { return value; }
    static int enumerate(bool flag, int& counter) { return flag ? counter++ : -1; }
    static void barrier() {}

    template <typename T>
    static void shared_add(T& total, T value) {
        std::atomic_ref(total).fetch_add(value, std::memory_order_relaxed);
    }
    static void shared_max(uint32_t& highest, uint32_t value) {
        const std::atomic_ref shared(highest);
        uint32_t seen = shared.load(std::memory_order_relaxed);
        while (seen < value && !shared.compare_exchange_weak(seen, value, std::memory_order_relaxed)) {
        }
    }
};

template <typename Step>
void run_serially(const Step& step) {
    const Step local = step;  // a copy cannot alias what the jobs write, which lets their loops be vectorised
    for (size_t job = 0; job < local.jobs; ++job) local(job, SerialTeam{});
}

}  // namespace corral::cpu
