#pragma once

#include "backend/tracking/element_steps.h"
#include "backend/tracking/job.h"

namespace corral {

/// What a backend implements for tracking. tracking::Tracker and tracking::normxcorr2 are the ways to use it.
class TrackingKernels {
public:
    TrackingKernels() = default;
    TrackingKernels(const TrackingKernels&) = delete;
    TrackingKernels& operator=(const TrackingKernels&) = delete;
    virtual ~TrackingKernels() = default;

    /// Calls the step once for each (x, y) of its extent, in any order.
    virtual void for_each(const tracking::ElementStep& step) = 0;
    /// Fills the job's data from its base image.
    virtual void prepare(const tracking::Job& job) = 0;
    /// Moves the job's tracks on to its frame.
    virtual void track(const tracking::Job& job) = 0;
};

}  // namespace corral
