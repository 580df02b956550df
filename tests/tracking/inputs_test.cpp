#include <gmock/gmock.h>

#include "tests/support/files.h"
#include "tests/support/properties.h"
#include "tracking/frame_names.h"
#include "tracking/point_files.h"
#include "tracking/strain.h"

namespace corral::testing {
namespace {

using namespace tracking;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Names = std::vector<std::string>;

std::vector<Point> points_in(std::string_view text) {
    write_file("points.csv", text);
    return read_points("points.csv");
}

TEST(PointFiles, ReadAGridAsSpreadsheetsSaveIt) {
    const ScratchFolder folder;
    for (const char* text : {"10.5,20\n30,40.25\n", "  10.5   20\n\n30 40.25", "1.05e+01\t2e1\t\n30\t40.25\t\n",
                             "\xEF\xBB\xBFx;y\r\n10,5;20\r\n30;40,25\r\n;\r\n", "\"10,5\",\"20\"\r\"30\",\"40,25\"\r",
                             "Specimen 4, left\n# note\nid,Y (px),X (px),remark\n1,20,10.5,\n2,40.25,30,crack\n"})
        EXPECT_THAT(points_in(text), ElementsAre(Point{10.5, 20}, Point{30, 40.25})) << text;
}

TEST(PointFiles, NameTheLineOfWhatIsAmbiguousOrWrong) {
    const ScratchFolder folder;
    EXPECT_THAT(refusal([] { points_in("x,y\n10,5,20,5\n"); }), HasSubstr("line 2: has 4 values"));
    EXPECT_THAT(refusal([] { points_in("1,10,20\n"); }), HasSubstr("name their columns"));
    EXPECT_THAT(refusal([] { points_in("1,2\n3,nan\n"); }), HasSubstr("line 2: 'nan' is not a number"));
    EXPECT_THAT(refusal([] { points_in("1,2\n3,1e30\n"); }), HasSubstr("too far"));
    EXPECT_THAT(refusal([] { points_in("1,2\n#DIV/0!,4\n"); }), HasSubstr("line 2: '#DIV/0!'"));
    EXPECT_THAT(refusal([] { points_in("10,5;1.200\n"); }), HasSubstr("thousands separators"));
    EXPECT_THAT(refusal([] { points_in("x,y\n"); }), HasSubstr("no lines of numbers"));
}

TEST(PointFiles, FlattenTheToolboxsMatricesColumnByColumn) {
    const ScratchFolder folder;
    write_file("grid_x.dat", "1.0e+01\t2.0e+01\t\n10\t20\t\n");
    EXPECT_THAT(refusal([] { read_points("grid_x.dat"); }), HasSubstr("grid_y.dat"));
    write_file("grid_y.dat", "5 5\n7,5 7,5\n");
    EXPECT_THAT(read_points("grid_x.dat"), ElementsAre(Point{10, 5}, Point{10, 7.5}, Point{20, 5}, Point{20, 7.5}));
    write_file("grid_y.dat", "5\n");
    EXPECT_THAT(refusal([] { read_points("grid_x.dat"); }), HasSubstr("has 4 values"));
}

TEST(PointFiles, AGridRunsDownFirstAndIsBounded) {
    EXPECT_THAT(make_grid(trackable_region({63, 64}, 15), 2),
                ElementsAre(Point{31, 31}, Point{31, 33}, Point{33, 31}, Point{33, 33}));
    EXPECT_THAT(refusal([] { make_grid({{1, 1}, {1000, 1000}}, 1e-3); }), HasSubstr("must have 1 to"));
}

TEST(FrameNames, NumbersCountByValue) {
    expect_property([](uint32_t a, uint32_t b) {
        RC_ASSERT(in_numeric_order("run2_00" + std::to_string(a) + ".tif", "run2_" + std::to_string(b) + ".tif") ==
                  (a < b));
    });
}

TEST(FrameNames, FoldersAndPatternsAreNumericAndListsAreAsGiven) {
    const ScratchFolder folder;
    const Names numeric{"f/1.tif", "f/2.tif", "f/10.tif", "f/11.tif"};
    for (const std::string& name : numeric) write_file(name, "");
    write_file("f/plot.png", "");
    write_file("f/._1.tif", "");
    for (const Names& arguments : {Names{"f"},
                                   {"f/*.tif"},
                                   {"f/1.tif", "f/10.tif", "f/11.tif", "f/2.tif"},
                                   {"f/10.tif", "f/11.tif", "f/1.tif", "f/2.tif"}})
        EXPECT_EQ(list_frames(arguments).images, numeric);
    for (const Names& arguments : {Names{"f/10.tif", "f/2.tif"},
                                   {"f/1.tif", "f/10.tif", "f/2.tif"},
                                   {"f/11.tif", "f/10.tif", "f/2.tif", "f/1.tif"}})
        EXPECT_EQ(list_frames(arguments).images, arguments);
    write_file("f/list.txt", "1.tif\r\n10.tif\r\n\r\n11.tif\r\nf/2.tif\r\n");
    EXPECT_THAT(list_frames({"f/list.txt"}).images, ElementsAre("f/1.tif", "f/10.tif", "f/11.tif", "f/2.tif"));
    EXPECT_THAT(refusal([] { list_frames({"f/*.bmp"}); }), HasSubstr("no frames"));
}

std::vector<Track> moved(const std::vector<Point>& points, const std::function<Point(Point)>& motion) {
    std::vector<Track> tracks(points.size());
    for (size_t i = 0; i < points.size(); ++i) tracks[i].position = motion(points[i]);
    return tracks;
}

TEST(Strain, IsGreenLagrangeAndBlindToRotation) {
    std::vector<Point> points = make_grid({{0, 0}, {90, 90}}, 10);
    for (Point& point : points) point = {point.x + 3 * std::sin(point.y), point.y + 3 * std::cos(point.x)};
    const StrainGauge gauge(points);
    for (const double angle : {0.0, 0.7}) {
        const auto tracks = moved(points, [&](Point p) {
            const Point stretched{1.1 * p.x + 0.2 * p.y, 0.95 * p.y};
            return Point{stretched.x * std::cos(angle) - stretched.y * std::sin(angle) + 7,
                         stretched.x * std::sin(angle) + stretched.y * std::cos(angle)};
        });
        for (const Strain& strain : gauge.measure(tracks)) {
            EXPECT_NEAR(strain.xx, (1.1 * 1.1 - 1) / 2, 1e-6);
            EXPECT_NEAR(strain.yy, (0.2 * 0.2 + 0.95 * 0.95 - 1) / 2, 1e-6);
            EXPECT_NEAR(strain.xy, 1.1 * 0.2 / 2, 1e-6);
        }
    }
}

TEST(Strain, IsLocalAndLeavesOutPointsThatWereNotFound) {
    const std::vector<Point> points = make_grid({{0, 0}, {190, 190}}, 10);
    const StrainGauge gauge(points);
    EXPECT_NEAR(gauge.radius_px(), 23.5, 0.1);
    auto tracks = moved(points, [](Point p) { return Point{p.x + 1e-5 * p.x * p.x, p.y}; });
    tracks[110] = {{900, 900}, {}, 0, Status::low_correlation};
    const std::vector<Strain> strains = gauge.measure(tracks);
    EXPECT_TRUE(std::isnan(strains[110].xx));
    EXPECT_NEAR(strains[111].xx, 2e-5 * 50, 1e-6);
    EXPECT_NEAR(strains[310].xx, 2e-5 * 150, 1e-5);
}

TEST(Strain, IsUnknownAlongALine) {
    const std::vector<Point> points{{1, 1}, {2, 3}, {3, 5}, {4, 7}};
    EXPECT_TRUE(std::isnan(StrainGauge(points).measure(moved(points, [](Point p) { return p; }))[1].xx));
}

}  // namespace
}  // namespace corral::testing
