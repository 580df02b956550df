#include <fmt/core.h>
#include <gmock/gmock.h>

#include <complex>

#include "core/text.h"
#include "io/picture.h"
#include "io/table_file.h"
#include "simulation/speckle.h"
#include "tests/support/backend_test.h"
#include "tests/support/files.h"
#include "tests/support/process.h"

namespace corral::testing {
namespace {

using simulation::Motion;
using ::testing::HasSubstr;
using Rows = std::vector<std::vector<std::string>>;

enum Column { frame, point, x, y, u, v, score, status, exx, eyy, exy };

Rows read_rows(const std::string& path, size_t skipped = 1, std::string_view separator = ",") {
    Rows rows;
    const std::string text = read_file(path);
    for (const std::string_view line : split(text, "\r\n")) {
        const auto cells = split(line, separator);
        rows.emplace_back(cells.begin(), cells.end());
    }
    rows.erase(rows.begin(), rows.begin() + skipped);
    return rows;
}

double number(const std::string& cell) { return parse_number(cell).value_or(NAN); }

class TrackPoints : public BackendTest {
protected:
    Finished run(const std::string& arguments, const Surroundings& surroundings = {}) const {
        return run_program(fmt::format("xmipp_track_points {} --backend {}", arguments, GetParam()), surroundings);
    }

    void succeed(const std::string& arguments) const {
        const Finished finished = run(arguments);
        ASSERT_EQ(finished.status, 0) << finished;
    }

    static Motion motion(int frame) {
        return {{1.4 * frame, -0.3 * frame}, {.vy = 0.002F * static_cast<float>(frame)}};
    }

    /// As f/1.png and on, and as f.mrcs.
    void write_frames(int count, int blank = -1) const {
        io::make_folder("f");
        io::Outputs outputs;
        std::vector<float> stack;
        for (int i = 0; i < count; ++i) {
            auto bytes = simulation::to_bytes(speckle.draw(motion(i)));
            if (i == blank) std::ranges::fill(bytes, 0);
            io::write_png(outputs.add(fmt::format("f/{}.png", i + 1)), speckle.shape(), bytes);
            stack.insert(stack.end(), bytes.begin(), bytes.end());
        }
        outputs.commit();
        write_images("f.mrcs", {stack.data(), speckle.shape(), static_cast<size_t>(count)});
    }

    const simulation::Speckle speckle{{150, 130}, 1.5, 1};
    ScratchFolder folder;
};
ON_BOTH_BACKENDS(TrackPoints);

TEST_P(TrackPoints, MeasuresDisplacementAndStrainInNumericOrder) {
    write_frames(11);
    succeed("-i f --grid 20 -o out.csv");
    EXPECT_THAT(read_file("out.csv"), ::testing::StartsWith("frame,point,x,y,u,v,score,status,exx,eyy,exy\n1,1,"));
    const Rows rows = read_rows("out.csv");
    ASSERT_EQ(rows.size(), 10 * 20);
    for (int i = 0; i < 200; ++i) {
        const auto& row = rows[i];
        const int column = i % 20 / 4;
        const tracking::Point origin{31.0 + 20 * column, 31.0 + 20 * (i % 4)};
        const Motion truth = motion(i / 20 + 1);
        ASSERT_EQ(number(row[frame]), i / 20 + 1);
        ASSERT_EQ(number(row[point]), i % 20 + 1);
        ASSERT_EQ(row[status], "ok");
        ASSERT_NEAR(number(row[x]), speckle.moved(origin, truth).x, 0.01);
        ASSERT_NEAR(number(row[v]), speckle.moved(origin, truth).y - origin.y, 0.01);
        ASSERT_NEAR(number(row[eyy]), truth.distortion.vy * (1 + truth.distortion.vy / 2), 2e-4);
    }
    succeed("-i f.mrcs --grid 20 -o stack.csv --thr 1 --cache 1");
    EXPECT_EQ(read_file("stack.csv"), read_file("out.csv"));
}

TEST_P(TrackPoints, EveryFormatHoldsTheSameResults) {
    write_frames(3);
    write_file("grid_x.dat", "50\n80.5\n3\n");
    write_file("grid_y.dat", "60\n70\n60\n");
    for (const char* output : {"out.csv --plot out.png", "validx.dat", "out.xmd", "out.h5"})
        succeed(fmt::format("-i f --points grid_x.dat --refine peak -o {}", output));
    const Rows rows = read_rows("out.csv");
    ASSERT_EQ(rows.size(), 6);
    EXPECT_THAT(rows[5], ::testing::ElementsAre("2", "3", "3.000000", "60.000000", "0.000000", "0.000000", "0.000000",
                                                "edge", "nan", "nan", "nan"));
    for (size_t i = 0; i < rows.size(); ++i) {
        EXPECT_EQ(read_rows("validx.dat", 0, "\t").at(i % 3).at(i / 3), rows[i][x]);
        EXPECT_EQ(read_rows("validy.dat", 0, "\t").at(i % 3).at(i / 3), rows[i][y]);
        const io::Table table = io::read_table(fmt::format("frame{:06}@out.xmd", i / 3 + 1));
        EXPECT_EQ(table.token(i % 3, *table.find("shiftX")), rows[i][u]);
        EXPECT_EQ(table.integer(i % 3, *table.find("enabled")), rows[i][status] == "ok" ? 1 : -1);
        EXPECT_NEAR(read_images("/v@out.h5").at(i), number(rows[i][v]), 1e-5);
    }
    // The longest arrow is yellow, and the image itself is dimmer than that.
    EXPECT_NEAR(read_images("out.png").at(59 * 150 + 49), 170, 3);
}

TEST_P(TrackPoints, ABlankFrameIsFlaggedAndDoesNotBecomeTheBase) {
    write_frames(6, 2);
    write_file("points.txt", "70 60\n");
    const Finished finished = run("-i f --points points.txt --update_base 2 -o out.csv");
    EXPECT_THAT(finished.err, HasSubstr("1 of 5 results have the status 'flat'"));
    const Rows rows = read_rows("out.csv");
    EXPECT_EQ(rows.at(1)[status], "flat");
    EXPECT_NEAR(number(rows.at(4)[u]), 7, 0.02);
}

TEST_P(TrackPoints, ExpectedShiftsBridgeLongSteps) {
    write_frames(11);
    write_file("shifts.txt", "12 -3\n");
    succeed("-i f/1.png f/11.png --grid 9 --region 70 65 70 65 --half_size 8 --shifts shifts.txt -o out.csv");
    EXPECT_NEAR(number(read_rows("out.csv").at(0)[u]), 14, 0.02);
}

TEST_P(TrackPoints, AFailureNamesItsCauseAndLeavesNothing) {
    write_frames(5);
    write_file("cut.png", read_file("f/5.png").substr(0, 3000));
    write_file("points.csv", "70,60\n");
    const std::vector<float> tiny(16);
    write_images("tiny.mrcs", {tiny.data(), {4, 4}});
    const auto before = folder.files();
    const auto expect_refusal = [&](const std::string& arguments, const char* cause, const Surroundings& limits = {}) {
        const Finished finished = run(arguments, limits);
        EXPECT_EQ(finished.status, 1) << finished;
        EXPECT_THAT(finished.err, HasSubstr(cause));
        EXPECT_EQ(folder.files(), before);
    };
    expect_refusal("-i f cut.png --grid 20 -o out.csv", "cut.png");
    expect_refusal("-i f tiny.mrcs --grid 20 -o out.csv", "tiny.mrcs: is 4 x 4");
    expect_refusal("-i f/1.png --grid 20 -o out.csv", "only one frame");
    expect_refusal("-i f --grid 20 --half_size 40 -o out.csv", "lower --half_size");
    expect_refusal("-i f --grid 20 -o out.xlsx", ".csv");
    expect_refusal("-i f --points points.csv -o points.csv", "points.csv");
    expect_refusal("-i f --grid 20 -o out.csv --plot f/1.png", "f/1.png");
    if (GetParam() == "cpu") expect_refusal("-i f --grid 20 -o out.csv", "out.csv", {.most_file_bytes = 3000});
}

class TrackPointsOnRealImages : public TrackPoints {
protected:
    void SetUp() override {
        if (dic.empty()) GTEST_SKIP() << "no outside data";
        TrackPoints::SetUp();
    }

    const std::string dic = outside_data("dic");
};
ON_BOTH_BACKENDS(TrackPointsOnRealImages);

TEST_P(TrackPointsOnRealImages, AgreesWithDiceOnATensileTest) {
    const auto solution = [&](int frame) {
        return read_rows(fmt::format("{}/sample12_tensile/DICe_solution_{:02}.txt", dic, frame), 21);
    };
    std::string points;
    for (const auto& row : solution(1)) points += fmt::format("{} {}\n", number(row[0]) + 1, number(row[1]) + 1);
    write_file("points.txt", points);
    // The distance counts both axes. cpcorr's method is known to differ from DICe by 0.037 px on each.
    for (const auto& [method, tolerance] : {std::pair("affine", 0.015), {"peak", 0.055}}) {
        succeed(fmt::format("-i {}/sample12_tensile --points points.txt --refine {} -o out.csv", dic, method));
        const Rows rows = read_rows("out.csv");
        ASSERT_EQ(rows.size(), 11 * 230);
        double worst = 0;
        for (int frame = 1; frame <= 11; ++frame) {
            double squares = 0;
            auto row = rows.begin() + 230 * (frame - 1);
            for (const auto& theirs : solution(frame)) {
                ASSERT_EQ((*row)[status], "ok");
                squares += std::norm(
                    std::complex(number((*row)[u]) - number(theirs[2]), number((*row)[v]) - number(theirs[3])));
                ++row;
            }
            worst = std::max(worst, std::sqrt(squares / 230));
        }
        RecordProperty(fmt::format("{}_rms_px", method), fmt::format("{:.4f}", worst));
        EXPECT_LT(worst, tolerance) << method;
    }
}

TEST_P(TrackPointsOnRealImages, MeasuresAKnownShiftUnderChangingLight) {
    succeed(
        fmt::format("-i {0}/sample5_lighting/ref.tif {0}/sample5_lighting/shift_0.10.tif --grid 15 -o out.csv", dic));
    const Rows rows = read_rows("out.csv");
    double squares = 0;
    for (const auto& row : rows) squares += std::norm(std::complex(number(row[u]) - 0.1, number(row[v]) - 0.1));
    const double rms = std::sqrt(squares / static_cast<double>(rows.size()));
    RecordProperty("rms_px", fmt::format("{:.4f}", rms));
    EXPECT_LT(rms, 0.008);
}

}  // namespace
}  // namespace corral::testing
