// Images on which the highest correlation is not the true match.

#include <functional>
#include <numbers>
#include <random>

#include "simulation/speckle.h"
#include "tests/support/backend_test.h"
#include "tests/tracking/reference.h"
#include "tracking/point_files.h"

namespace corral::testing {
namespace {

using namespace tracking;

constexpr Shape shape{170, 150};
const std::vector<Point> points = make_grid({{60.3, 55.5}, {110, 95}}, 13);

/// A pattern's height, from the cosines of its phases along x and y.
using Motif = std::function<double(double, double)>;
const Motif waves = [](double x, double y) { return 50 * (x + y); };
const Motif dots = [](double x, double y) { return 200 * std::exp(2 * (x + y - 2)); };
const Motif lines = [](double x, double y) { return -100 * (std::exp(3 * (x - 1)) + std::exp(3 * (y - 1))); };

Image draw_grid(const Motif& motif, double period, Point shift, float noise, unsigned seed) {
    std::mt19937 random(seed);
    std::normal_distribution<float> normal(128, noise);
    const auto wave = [period](double at) { return std::cos(2 * std::numbers::pi * at / period); };
    Image image{shape, std::vector<float>(shape.pixels())};
    for (int y = 0; y < shape.height; ++y)
        for (int x = 0; x < shape.width; ++x)
            image.at(x, y) = static_cast<float>(motif(wave(x - shift.x), wave(y - shift.y))) + normal(random);
    return image;
}

Image draw_speckle(Point shift) {
    static const simulation::Speckle speckle(shape, 1.5, 1);
    return {shape, speckle.draw({shift})};
}

Image with_stuck_pixels(Image image, float value) {
    for (int y = 5; y < shape.height; y += 23)
        for (int x = 5; x < shape.width; x += 23) image.at(x, y) = value;
    return image;
}

class TrackingMisleadingImages : public BackendTest {
protected:
    /// `draw` makes a frame from its shift and its number.
    void expect_followed(const std::function<Image(Point, int)>& draw, Point step, double tolerance_px,
                         const Settings& settings = {}) {
        Tracker tracker(backend(), settings, draw({}, 0), points);
        for (int frame = 1; frame <= 3; ++frame) {
            const Point shift{step.x * frame, step.y * frame};
            tracker.track(draw(shift, frame));
            const std::vector<Track> tracks = tracker.results();
            for (size_t i = 0; i < points.size(); ++i) {
                ASSERT_EQ(tracks[i].status, Status::ok) << "frame " << frame << ", point " << i;
                ASSERT_NEAR(tracks[i].position.x - points[i].x, shift.x, tolerance_px) << "frame " << frame;
                ASSERT_NEAR(tracks[i].position.y - points[i].y, shift.y, tolerance_px) << "frame " << frame;
            }
        }
    }
};
ON_BOTH_BACKENDS(TrackingMisleadingImages);

TEST_P(TrackingMisleadingImages, TheNearestPeakOfARegularGridWins) {
    int number = 0;
    for (const Motif& motif : {waves, dots, lines})
        for (const double period : {6.5, 10.0, 13.4, 21.0})
            for (const Point step : {Point{0.4, -0.3}, {-0.25 * period, 0.2 * period}, {0.3 * period, 0}}) {
                SCOPED_TRACE(::testing::Message() << "case " << number++ << ", period " << period);
                expect_followed([&](Point shift, int frame) { return draw_grid(motif, period, shift, 2, frame); }, step,
                                0.1);
            }
}

TEST_P(TrackingMisleadingImages, ANoisyGridIsFollowedAtAnyHalfSize) {
    for (const int half : {7, 15, 24}) {
        SCOPED_TRACE(half);
        expect_followed([](Point shift, int frame) { return draw_grid(waves, 7.5, shift, 20, frame); }, {0.4, -0.3},
                        0.5, {.half_size = half});
    }
}

TEST_P(TrackingMisleadingImages, PositiveContrastBeatsANearerInvertedPeak) {
    for (const double period : {10.0, 28.0})
        expect_followed([&](Point shift, int frame) { return draw_grid(waves, period, shift, 2, frame); },
                        {0.32 * period, 0.32 * period}, 0.1);
}

TEST_P(TrackingMisleadingImages, StuckPixelsDoNotHoldAPointBack) {
    for (const float value : {1000.0F, 4095.0F, 65535.0F, -4000.0F}) {
        SCOPED_TRACE(value);
        expect_followed([&](Point shift, int) { return with_stuck_pixels(draw_speckle(shift), value); }, {1.4, -0.3},
                        0.03);
    }
}

TEST_P(TrackingMisleadingImages, ThePeakAloneStaysCpcorrs) {
    const std::array<std::array<Image, 2>, 2> pairs{
        {{with_stuck_pixels(draw_speckle({}), 4095), with_stuck_pixels(draw_speckle({2.4, -1.3}), 4095)},
         {draw_grid(waves, 10.5, {}, 2, 0), draw_grid(waves, 10.5, {0.5, 0.5}, 2, 1)}}};
    for (const auto& [base, frame] : pairs) {
        const std::vector<Track> tracks = cpcorr(backend(), points, points, frame, base, 15, 1000);
        for (size_t i = 0; i < points.size(); i += 5)
            EXPECT_NEAR(tracks[i].score, reference_cpcorr(points[i], points[i], frame, base, 15, 1000).score, 1e-3);
    }
}

}  // namespace
}  // namespace corral::testing
