#include "io/hdf5_library.h"
#include "tracking/result_files.h"
#include "tracking/tracker.h"

namespace corral::tracking {
namespace {

using io::hdf5::Id;

/// A dataset of [frame, point] for each quantity.
class Hdf5Results final : public ResultFile {
public:
    Hdf5Results(io::OutputFile& output, size_t frames) : output_(output), frames_(frames) {}

    void append(const FrameResults& results, std::string_view /*text*/) override {
        const auto lock = io::hdf5::lock_library();
        if (!file_)
            file_.emplace(
                checked(H5Fcreate(output_.temporary_path().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT)));
        const std::vector<Track>& tracks = results.tracks;
        write(results, "x", H5T_NATIVE_DOUBLE, [&](size_t i) { return tracks[i].position.x; });
        write(results, "y", H5T_NATIVE_DOUBLE, [&](size_t i) { return tracks[i].position.y; });
        write(results, "u", H5T_NATIVE_DOUBLE, [&](size_t i) { return results.displacement(i).x; });
        write(results, "v", H5T_NATIVE_DOUBLE, [&](size_t i) { return results.displacement(i).y; });
        write(results, "score", H5T_NATIVE_FLOAT, [&](size_t i) { return tracks[i].score; });
        write(results, "status", status_type(), [&](size_t i) { return tracks[i].status; });
        write(results, "exx", H5T_NATIVE_FLOAT, [&](size_t i) { return results.strains[i].xx; });
        write(results, "eyy", H5T_NATIVE_FLOAT, [&](size_t i) { return results.strains[i].yy; });
        write(results, "exy", H5T_NATIVE_FLOAT, [&](size_t i) { return results.strains[i].xy; });
    }

    void finish() override {
        const auto lock = io::hdf5::lock_library();
        checked(H5Fclose(file_->release()));
    }

private:
    hid_t checked(hid_t result) const { return io::hdf5::check(result, output_.name(), "write"); }

    Id status_type() const {
        Id type(checked(H5Tenum_create(H5T_NATIVE_UINT8)));
        for (uint8_t code = 0; code <= static_cast<uint8_t>(Status::lost); ++code)
            checked(H5Tenum_insert(type, std::string(to_string(Status{code})).c_str(), &code));
        return type;
    }

    template <typename Value>
    void write(const FrameResults& results, const char* name, hid_t type, const Value& value_of) const {
        std::vector<decltype(value_of(0))> row(results.tracks.size());
        for (size_t i = 0; i < row.size(); ++i) row[i] = value_of(i);
        write_row(name, type, results.frame - 1, row.data(), row.size());
    }

    void write_row(const char* name, hid_t type, hsize_t index, const void* values, hsize_t count) const {
        const std::array<hsize_t, 2> whole{frames_, count};
        const std::array<hsize_t, 2> start{index, 0};
        const std::array<hsize_t, 2> row{1, count};
        const Id stored(H5Screate_simple(2, whole.data(), nullptr));
        Id dataset(checked(index == 0 ? H5Dcreate2(*file_, name, type, stored, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT)
                                      : H5Dopen2(*file_, name, H5P_DEFAULT)));
        checked(H5Sselect_hyperslab(stored, H5S_SELECT_SET, start.data(), nullptr, row.data(), nullptr));
        checked(H5Dwrite(dataset, type, Id(H5Screate_simple(2, row.data(), nullptr)), stored, H5P_DEFAULT, values));
        checked(H5Dclose(dataset.release()));
    }

    io::OutputFile& output_;
    size_t frames_;
    std::optional<Id> file_;
};

}  // namespace

std::unique_ptr<ResultFile> create_hdf5_results(io::OutputFile& output, size_t frames) {
    return std::make_unique<Hdf5Results>(output, frames);
}

}  // namespace corral::tracking
