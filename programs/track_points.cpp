#include "programs/track_points.h"

#include <fmt/core.h>
#include <omp.h>

#include <map>

#include "core/error.h"
#include "tracking/frame_names.h"
#include "tracking/plot.h"

namespace corral {

using namespace tracking;

void ProgTrackPoints::defineParams() {
    addUsageLine(
        "Tracks control points through a sequence of images (digital image correlation), and measures strain.");
    addUsageLine("Positions are (column, row), counted from 1.");
    addParamsLine("-i <...> : The frames, of which the first is the base: TIFF or PNG files, a stack, a folder,");
    addParamsLine(": a quoted pattern, or a .txt file that lists them");
    addParamsLine("--points <file> : x and y on each line; or grid_x.dat, with grid_y.dat beside it");
    addParamsLine("or --grid <step> : A square grid of points this many pixels apart");
    addParamsLine("[--region <x1> <y1> <x2> <y2>] : The grid's corners; by default, wherever a window fits");
    addParamsLine("requires --grid;");
    addParamsLine("-o <file> : The results: .csv, .xmd, .star, .h5, or validx.dat with validy.dat beside it");
    addParamsLine("[--plot <png>] : Draws the last frame's displacements over the base image");
    addParamsLine("== Method ==");
    addParamsLine("[--half_size <pixels=15>] : Subsets have sides of twice this plus 1. Between frames, a point");
    addParamsLine(": can move by up to this less 1");
    addParamsLine("alias --corr_size;");
    addParamsLine("[--refine <method=affine>] : Gauss-Newton with an affine subset, or cpcorr's peak fit alone");
    addParamsLine("where <method> affine peak");
    addParamsLine("[--precision <n=1000>] : The peak fit is rounded to 1 / n pixels");
    addParamsLine("[--min_score <correlation=0.5>] : Matches below this are rejected. Unless it is given, a refined");
    addParamsLine(": match must also score more than the subset could by chance");
    addParamsLine("[--update_base <frames=0>] : Makes the current frame the base this often; 0 never does");
    addParamsLine(
        "[--shifts <file>] : The expected x and y motion since the frame before, for each frame but the base");
    addParamsLine("[--strain_radius <pixels>] : Strain is fitted to points this near; by default, about 20 of them");
    addParamsLine("[--cache <MiB>] : Device memory for the points' base data; by default, half of what is free");
    defineDeviceParams();
    addExampleLine("A grid over a folder of frames", "-i frames/ --grid 16 -o field.csv --plot field.png");
    addExampleLine("The toolbox's files", "-i frames/ --points grid_x.dat --refine peak -o validx.dat");
}

void ProgTrackPoints::readParams() {
    settings_ = {.half_size = getIntParam("--half_size"),
                 .precision = getIntParam("--precision"),
                 .refinement = getParam("--refine") == "peak" ? Refinement::peak : Refinement::affine,
                 .min_score = static_cast<float>(getDoubleParam("--min_score")),
                 .rule_out_chance = !checkParam("--min_score")};
    check_settings(settings_);
    grid_step_ = getPositiveParamIfGiven("--grid");
    strain_radius_ = getPositiveParamIfGiven("--strain_radius");
    update_interval_ = getIntParamAtLeast("--update_base", 0);
    if (checkParam("--cache")) cache_bytes_ = static_cast<size_t>(getIntParamAtLeast("--cache", 1)) << 20;
    if (checkParam("--plot") && io::extension_of(getParam("--plot")) != "png")
        throw InputError(fmt::format("{}: end the plot's name in .png", getParam("--plot")));
    readDeviceParams();
    if (deviceRequest().gpus.size() > 1) throw InputError("--dev: this program uses one GPU");
}

std::vector<Point> ProgTrackPoints::choosePoints(Shape shape) const {
    const int window = 4 * settings_.half_size + 1;
    if (std::min(shape.width, shape.height) < window)
        throw InputError(fmt::format("the frames are {}, too small for a search window of {} pixels; lower --half_size",
                                     to_string(shape), window));
    if (!grid_step_) return read_points(getParam("--points"));
    if (!checkParam("--region")) return make_grid(trackable_region(shape, settings_.half_size), *grid_step_);
    const auto corner = [&](size_t first) {
        const Point point{getDoubleParam("--region", first), getDoubleParam("--region", first + 1)};
        if (point.x < 1 || point.y < 1 || point.x > shape.width || point.y > shape.height)
            throw InputError(fmt::format("--region: ({}, {}) is outside the frames, which are {} and count from 1",
                                         point.x, point.y, to_string(shape)));
        return point;
    };
    return make_grid({corner(0), corner(2)}, *grid_step_);
}

std::vector<Point> ProgTrackPoints::readShifts(size_t frames) const {
    if (!checkParam("--shifts")) return std::vector<Point>(frames);
    std::vector<Point> shifts = read_points(getParam("--shifts"));
    if (shifts.size() != frames)
        throw InputError(fmt::format("{}: has {} shifts, but {} frames follow the base", getParam("--shifts"),
                                     shifts.size(), frames));
    return shifts;
}

std::vector<Track> ProgTrackPoints::follow(Tracker& tracker, FrameStream& frames, const std::vector<Point>& shifts,
                                           ResultStream& results) const {
    std::vector<Track> tracks;
    std::map<Status, size_t> failures;
    size_t most_found = 0;
    int base_age = 0;
    double decoding_seconds = 0;
    double tracking_seconds = 0;
    double writing_seconds = 0;
    {
        ProgressBar progress = progressBar(shifts.size(), "frames");
        Stopwatch stopwatch;
        for (size_t frame = 0; frame < shifts.size(); ++frame) {
            const io::Picture picture = frames.next();
            decoding_seconds += stopwatch.lap();
            tracker.track(frame_of(picture), shifts[frame]);
            tracks = tracker.results();
            size_t found = 0;
            for (const Track& track : tracks) ++(track.status == Status::ok ? found : failures[track.status]);
            // A new base loses the points that it lacks, so a spoilt frame is passed over.
            most_found = std::max(most_found, found);
            if (update_interval_ > 0 && ++base_age >= update_interval_ && 2 * found > most_found) {
                tracker.update_base();
                base_age = 0;
                most_found = found;
            }
            tracking_seconds += stopwatch.lap();
            results.add(tracks);
            progress.update(frame + 1);
            writing_seconds += stopwatch.lap();
        }
        results.finish();
        writing_seconds += stopwatch.lap();
    }
    say(fmt::format("Seconds: {:.3f} waiting for frames, {:.3f} tracking, {:.3f} waiting for output", decoding_seconds,
                    tracking_seconds, writing_seconds),
        2);
    for (const auto& [status, count] : failures)
        warn(fmt::format("{} of {} results have the status '{}', and hold the point's last position", count,
                         tracks.size() * shifts.size(), to_string(status)));
    return tracks;
}

void ProgTrackPoints::run() {
    const Devices& opening = devices();
    const int threads = omp_get_max_threads();
    FrameNames names = list_frames(getListParam("-i"));
    if (names.reordered)
        warn("the frames were in alphabetical order, and are taken in numeric order; a .txt list is followed as it is");
    FrameStream frames(names.images, threads);
    if (frames.size() < 2) throw InputError("-i: there is only one frame; give a base and at least one more");
    const std::vector<Point> points = choosePoints(frames.shape());
    const std::vector<Point> shifts = readShifts(frames.size() - 1);

    io::Outputs outputs;
    const auto file = create_result_file(outputs, getParam("-o"), shifts.size());
    io::OutputFile* plot = checkParam("--plot") ? &outputs.add(getParam("--plot")) : nullptr;
    for (const std::string flag : {"--points", "--shifts"})
        if (checkParam(flag)) names.lists.push_back(getParam(flag));
    outputs.protect(names.lists);
    outputs.protect(frames.files());

    const StrainGauge gauge(points, strain_radius_);
    const io::Picture base = frames.next();
    Tracker tracker(opening.first(), settings_, frame_of(base), points, cache_bytes_);
    say(fmt::format("Tracking {} points through {} frames of {} on {}; the strain radius is {:.1f} px", points.size(),
                    shifts.size(), to_string(frames.shape()), opening.names(), gauge.radius_px()));
    say(fmt::format("Opening the device took {:.3f} s", opening.seconds_to_open()), 2);
    ResultStream results(*file, points, gauge, threads);
    const std::vector<Track> last = follow(tracker, frames, shifts, results);
    if (plot != nullptr) plot_displacements(*plot, frame_of(base), points, last);
    outputs.commit();
}

}  // namespace corral
