#pragma once

#include <optional>
#include <string>
#include <vector>

#include "programs/backend_program.h"
#include "tracking/frame_stream.h"
#include "tracking/point_files.h"
#include "tracking/result_files.h"
#include "tracking/tracker.h"

namespace corral {

class ProgTrackPoints final : public BackendProgram {
    void defineParams() override;
    void readParams() override;
    void run() override;

    std::vector<tracking::Point> choosePoints(Shape shape) const;
    std::vector<tracking::Point> readShifts(size_t frames) const;
    /// Returns the last frame's tracks.
    std::vector<tracking::Track> follow(tracking::Tracker& tracker, tracking::FrameStream& frames,
                                        const std::vector<tracking::Point>& shifts,
                                        tracking::ResultStream& results) const;

    tracking::Settings settings_;
    std::optional<double> grid_step_;
    std::optional<double> strain_radius_;
    std::optional<size_t> cache_bytes_;
    int update_interval_ = 0;
};

}  // namespace corral
