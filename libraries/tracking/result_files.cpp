#include "tracking/result_files.h"

#include <fmt/core.h>

#include "core/error.h"
#include "io/image_name.h"
#include "io/table_writer.h"
#include "tracking/point_files.h"
#include "tracking/tracker.h"

namespace corral::tracking {
namespace {

constexpr size_t most_pending_rows = 4'000'000;

void add_measurements(io::RowText& text, const FrameResults& results, size_t point) {
    const Track& track = results.tracks[point];
    const Point moved = results.displacement(point);
    text.integer(static_cast<int64_t>(results.frame));
    text.integer(static_cast<int64_t>(point + 1));
    for (const double value : {track.position.x, track.position.y, moved.x, moved.y, double{track.score}})
        text.number(value);
}

void add_strain(io::RowText& text, const Strain& strain) {
    for (const float value : {strain.xx, strain.yy, strain.xy}) {
        if (std::isnan(value))
            text.tokens("nan");
        else
            text.number(value);
    }
}

class CsvResults final : public ResultFile {
public:
    explicit CsvResults(io::OutputFile& output) : output_(output) {}

    std::string format(const FrameResults& results) const override {
        io::RowText text(',');
        if (results.frame == 1) {
            text.tokens("frame,point,x,y,u,v,score,status,exx,eyy,exy");
            text.end_row();
        }
        for (size_t point = 0; point < results.tracks.size(); ++point) {
            add_measurements(text, results, point);
            text.tokens(to_string(results.tracks[point].status));
            add_strain(text, results.strains[point]);
            text.end_row();
        }
        return std::string(text.view());
    }

    void append(const FrameResults& /*results*/, std::string_view text) override {
        output_.file().write(size_, text.data(), text.size());
        size_ += text.size();
    }

private:
    io::OutputFile& output_;
    uint64_t size_ = 0;
};

/// A block for each frame.
class MetadataResults final : public ResultFile {
public:
    explicit MetadataResults(io::OutputFile& output) : output_(output) {}

    void append(const FrameResults& results, std::string_view /*text*/) override {
        if (!writer_) writer_.emplace(output_, io::dialect_of(output_.name()));
        const std::vector<std::string> labels{"frameId", "itemId", "x",        "y",        "shiftX",   "shiftY",
                                              "maxCC",   "status", "strainXX", "strainYY", "strainXY", "enabled"};
        writer_->write_block(fmt::format("frame{:06}", results.frame), labels, results.tracks.size(),
                             [&](size_t first, size_t last, io::RowText& text) {
                                 for (size_t point = first; point < last; ++point) {
                                     const Status status = results.tracks[point].status;
                                     add_measurements(text, results, point);
                                     text.text(to_string(status));
                                     add_strain(text, results.strains[point]);
                                     text.integer(status == Status::ok ? 1 : -1);
                                     text.end_row();
                                 }
                             });
    }

private:
    io::OutputFile& output_;
    std::optional<io::TableWriter> writer_;
};

/// A row for each point and a column for each frame, so nothing can be written before the last frame.
class ToolboxResults final : public ResultFile {
public:
    ToolboxResults(io::OutputFile& x_output, io::OutputFile& y_output) : x_output_(x_output), y_output_(y_output) {}

    void append(const FrameResults& results, std::string_view /*text*/) override {
        std::vector<Point>& positions = frames_.emplace_back(results.tracks.size());
        std::ranges::transform(results.tracks, positions.begin(), &Track::position);
    }

    void finish() override {
        auto other = std::async(std::launch::async, [this] { write(y_output_.file(), &Point::y); });
        write(x_output_.file(), &Point::x);
        other.get();
    }

private:
    void write(const io::File& file, double Point::*axis) const {
        constexpr size_t piece_bytes = 1 << 20;
        const size_t points = frames_.front().size();
        io::RowText text('\t');
        uint64_t size = 0;
        for (size_t point = 0; point < points; ++point) {
            for (const std::vector<Point>& positions : frames_) text.number(positions[point].*axis);
            text.end_row();
            if (text.view().size() < piece_bytes && point + 1 < points) continue;
            file.write(size, text.view().data(), text.view().size());
            size += text.view().size();
            text.clear();
        }
    }

    io::OutputFile& x_output_;
    io::OutputFile& y_output_;
    std::vector<std::vector<Point>> frames_;
};

}  // namespace

std::unique_ptr<ResultFile> create_result_file(io::Outputs& outputs, const std::string& path, size_t frames) {
    const std::string extension = io::extension_of(path);
    if (extension == "csv") return std::make_unique<CsvResults>(outputs.add(path));
    if (extension == "xmd" || extension == "star") return std::make_unique<MetadataResults>(outputs.add(path));
    if (io::image_format(extension) == io::ImageFormat::hdf5) return create_hdf5_results(outputs.add(path), frames);
    if (path.ends_with("validx.dat")) {
        io::OutputFile& x_output = outputs.add(path);
        return std::make_unique<ToolboxResults>(x_output, outputs.add(*y_partner(path)));
    }
    throw InputError(fmt::format("{}: end the output's name in .csv, .xmd, .star, .h5 or validx.dat", path));
}

ResultStream::ResultStream(ResultFile& file, std::span<const Point> origins, const StrainGauge& gauge, int threads)
    : file_(file),
      origins_(origins),
      gauge_(gauge),
      most_pending_(std::clamp<size_t>(most_pending_rows / origins.size(), 1, threads)) {}

void ResultStream::add(std::vector<Track> tracks) {
    if (pending_.size() == most_pending_) {
        pending_.front().get();
        pending_.pop_front();
    }
    // A future keeps its function's arguments alive, so they are taken by value: else each frame would hold all before.
    const auto write = [this](FrameResults results, const std::shared_future<void> previous) {
        results.strains = gauge_.measure(results.tracks);
        const std::string text = file_.format(results);
        if (previous.valid()) previous.get();
        file_.append(results, text);
    };
    pending_.emplace_back(std::async(std::launch::async, write,
                                     FrameResults{++frames_, origins_, std::move(tracks), {}},
                                     pending_.empty() ? std::shared_future<void>() : pending_.back()));
}

void ResultStream::finish() {
    if (pending_.empty()) throw InputError("no frame was tracked");
    pending_.back().get();
    file_.finish();
}

}  // namespace corral::tracking
