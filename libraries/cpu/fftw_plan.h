#pragma once

#include <mutex>

namespace corral::cpu {

/// FFTW's planner is not thread-safe: hold this to make or destroy any plan.
std::mutex& fftw_planner_mutex();

}  // namespace corral::cpu
