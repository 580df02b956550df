#include <gmock/gmock.h>
#include <hwy/targets.h>

#include <complex>

#include "simulation/speckle.h"
#include "tests/support/backend_test.h"
#include "tests/support/files.h"
#include "tests/support/properties.h"
#include "tests/tracking/reference.h"
#include "tracking/point_files.h"

namespace corral::testing {
namespace {

using namespace tracking;
using simulation::Motion;
using simulation::Speckle;
using ::testing::HasSubstr;

constexpr std::array refinements{Refinement::peak, Refinement::affine};
const Speckle speckle({201, 170}, 1.5, 1);
const std::vector<Point> grid = make_grid({{60.3, 55.5}, {140, 120}}, 19.3);
const std::vector<Point> middle{{100, 85}};

Image draw(const Motion& motion = {}, float noise = 0, uint64_t seed = 0, const Speckle& pattern = speckle) {
    return {pattern.shape(), pattern.draw(motion, noise, seed)};
}

double distance(Point a, Point b) { return std::hypot(a.x - b.x, a.y - b.y); }

/// The largest error in pixels; infinite if a point was not found.
double error(const std::vector<Track>& tracks, const std::vector<Point>& points, const Motion& motion,
             const Speckle& pattern = speckle) {
    double largest = 0;
    for (size_t i = 0; i < points.size(); ++i)
        largest = std::max(largest, tracks[i].status == Status::ok
                                        ? distance(tracks[i].position, pattern.moved(points[i], motion))
                                        : INFINITY);
    return largest;
}

std::vector<Track> track_pair(Backend& backend, const Settings& settings, const Frame& base, const Frame& frame,
                              const std::vector<Point>& points = grid) {
    Tracker tracker(backend, settings, base, points);
    tracker.track(frame);
    return tracker.results();
}

void expect_alike(const std::vector<Track>& tracks, const std::vector<Track>& expected, double pixels,
                  double score = 2e-4) {
    for (size_t i = 0; i < tracks.size(); ++i) {
        ASSERT_EQ(tracks[i].status, expected[i].status) << i;
        ASSERT_LE(distance(tracks[i].position, expected[i].position), pixels) << i;
        if (tracks[i].status != Status::ok) continue;
        ASSERT_NEAR(tracks[i].score, expected[i].score, score) << i;
    }
}

/// The peak is rounded to 0.001 px, so an error in the seventh digit can move it by one step on each axis.
constexpr double rounding_px = 0.0015;

class Tracking : public BackendTest {
protected:
    void expect_cpcorr(const Image& fixed, const Image& moving, const std::vector<Point>& origins, int half) {
        std::vector<Point> starts;
        std::vector<Track> expected;
        for (const Point origin : origins) {
            starts.push_back({origin.x + 0.7, origin.y - 1.2});
            expected.push_back(reference_cpcorr(starts.back(), origin, moving, fixed, half, 1000));
        }
        std::vector<Track> tracks = cpcorr(backend(), starts, origins, moving, fixed, half, 1000);
        for (Track& track : tracks)
            if (track.status != Status::ok) track.status = Status::low_correlation;
        expect_alike(tracks, expected, rounding_px);
    }

    /// The one status that both refinements give to the middle point, which must then have stayed put.
    Status failure(const Image& base, const Image& frame, const std::vector<Point>& point = middle) {
        const Track peak = track_pair(backend(), {.refinement = Refinement::peak}, base, frame, point)[0];
        const Track refined = track_pair(backend(), {}, base, frame, point)[0];
        EXPECT_EQ(peak.status, refined.status);
        EXPECT_EQ(peak.position, point[0]);
        EXPECT_EQ(refined.position, point[0]);
        if (refined.status == Status::flat) {
            EXPECT_EQ(peak.score + refined.score, 0) << "a flat area has no correlation";
        }
        return refined.status;
    }
};
ON_BOTH_BACKENDS(Tracking);

TEST_P(Tracking, ThePeakIsCpcorrsAtAnyHalfSize) {
    const Image base = draw({}, 3, 1);
    const Image frame = draw({{1.37, -0.62}}, 3, 2);
    for (const int half : {2, 3, 7, 8, 15, 16, 21}) {
        SCOPED_TRACE(half);
        expect_cpcorr(base, frame, make_grid({{60.3, 55.5}, {140, 120}}, 3 * half), half);
    }
}

TEST_P(Tracking, AcceptsAndRejectsAsCpcorrDoesOnPoorPatternsAndLongJumps) {
    for (const double spot : {1.0, 2.5, 5.0})
        for (const double jump : {1.4, 6.3, 8.6, 30.0}) {
            SCOPED_TRACE(::testing::Message() << "spot " << spot << ", jump " << jump);
            const Speckle pattern({120, 120}, spot, 2);
            expect_cpcorr(draw({}, 12, 1, pattern), draw({{jump, 0.3}}, 12, 2, pattern),
                          make_grid({{15, 15}, {105, 105}}, 11), 6);
        }
}

TEST_P(Tracking, CarriesTheOriginsFractionAndRoundsToThePrecision) {
    const std::vector<Point> point{{100.25, 100}};
    EXPECT_LT(distance(cpcorr(backend(), point, point, draw({{3, -2}}), draw(), 15)[0].position, {103.25, 98}), 1e-6);
    EXPECT_LT(distance(cpcorr(backend(), point, point, draw({{0.27, 0}}), draw(), 15, 4)[0].position, {100.5, 100}),
              1e-6);
}

TEST_P(Tracking, RecoversAnyAffineMotionWithinReach) {
    const Image base = draw();
    expect_property(
        [&] {
            const auto within = [](float limit) {
                return limit * static_cast<float>(testing::any_within(-999, 1000)) / 1000;
            };
            const Motion motion{{within(9), within(9)}, {within(0.03), within(0.03), within(0.03), within(0.03)}};
            const auto tracks = track_pair(backend(), {}, base, draw(motion));
            RC_ASSERT(error(tracks, grid, motion) < 0.01);
            RC_ASSERT(std::abs(tracks[0].distortion.uy - motion.distortion.uy) < 0.001);
        },
        30);
}

TEST_P(Tracking, LargeSubsetsDoNotOverflow) {
    const Speckle pattern({420, 410}, 2, 3);
    const Motion motion{{-40.3, 70.6}};
    const std::vector<Point> point{{210, 205}};
    const auto tracks =
        track_pair(backend(), {.half_size = 100}, draw({}, 0, 0, pattern), draw(motion, 0, 0, pattern), point);
    EXPECT_LT(error(tracks, point, motion, pattern), 0.005);
}

TEST_P(Tracking, DoesNotDriftFromFractionalStarts) {
    for (const Refinement refinement : refinements) {
        Tracker tracker(backend(), {.refinement = refinement}, draw(), grid);
        for (int frame = 1; frame <= 50; ++frame) {
            const Motion motion{{0.4 * frame, -0.3 * frame}};
            tracker.track(draw(motion));
            ASSERT_LT(error(tracker.results(), grid, motion), refinement == Refinement::peak ? 0.1 : 0.01) << frame;
        }
    }
}

TEST_P(Tracking, FollowsARotationThatThePeakAloneLoses) {
    const std::vector<Point> points = make_grid({{90, 75}, {110, 95}}, 10);
    Tracker tracker(backend(), {}, draw(), points);
    for (int degrees = 3; degrees <= 45; degrees += 3) {
        const auto turn = std::polar(1.0F, static_cast<float>(degrees) * 0.017453F);
        const Motion motion{{}, {turn.real() - 1, -turn.imag(), turn.imag(), turn.real() - 1}};
        tracker.track(draw(motion));
        ASSERT_LT(error(tracker.results(), points, motion), 0.01) << degrees;
    }
}

TEST_P(Tracking, BrightnessContrastAndTheirSignsDoNotMatter) {
    const Image base = draw({}, 2, 1);
    const Image frame = draw({{2.3, 1.6}}, 2, 2);
    const auto changed = [](Image image, float gain, float offset) {
        for (float& pixel : image.pixels) pixel = gain * std::round(pixel / 50) + offset;
        return image;
    };
    for (const Refinement refinement : refinements) {
        const Settings settings{.refinement = refinement};
        const auto plain = track_pair(backend(), settings, changed(base, 1, 0), changed(frame, 1, 0));
        EXPECT_LT(error(plain, grid, {{2.3, 1.6}}), 0.2);
        for (const auto& [gain, offset] : {std::pair(1.0F, 60000.0F), {-3.0F, 1.0F}, {1e-6F, 0.0F}, {1e7F, 0.0F}}) {
            SCOPED_TRACE(gain);
            expect_alike(
                track_pair(backend(), settings, changed(base, std::abs(gain), offset), changed(frame, gain, offset)),
                plain, rounding_px, 1e-5);
        }
    }
}

TEST_P(Tracking, AGlintInTheWindowDoesNotHideThePattern) {
    Image base = draw();
    base.at(125, 60) = base.at(126, 60) = 30000;
    EXPECT_LT(error(track_pair(backend(), {}, base, draw({{2.5, 1.2}}), middle), middle, {{2.5, 1.2}}), 0.01);
}

TEST_P(Tracking, TypesAndLayoutsGiveTheSameResults) {
    const Shape shape = speckle.shape();
    std::array<std::vector<uint8_t>, 2> bytes, columns;
    std::array<std::vector<uint16_t>, 2> deep;
    std::array<std::vector<float>, 2> reals;
    for (int i = 0; i < 2; ++i) {
        const Image image = draw({{1.3 * i, 2.8 * i}}, 2, i);
        bytes[i] = simulation::to_bytes(image.pixels);
        columns[i] = simulation::to_bytes(image.transposed().pixels);
        reals[i].assign(bytes[i].begin(), bytes[i].end());
        for (const uint8_t value : bytes[i]) deep[i].push_back(257 * value);
    }
    const auto run = [&](const auto& pair, Layout layout = Layout::row_major) {
        return track_pair(backend(), {}, {pair[0].data(), shape, layout}, {pair[1].data(), shape, layout});
    };
    EXPECT_EQ(run(columns, Layout::column_major), run(bytes));
    EXPECT_EQ(run(reals), run(bytes));
    expect_alike(run(deep), run(bytes), 1e-4);
}

TEST_P(Tracking, TheFramesMayDifferInSize) {
    const auto tracks = track_pair(backend(), {}, draw().cut(0, 0, {140, 120}), draw({{4.2, 3}}), middle);
    EXPECT_LT(error(tracks, middle, {{4.2, 3}}), 0.01);
}

TEST_P(Tracking, ResultsAreIdenticalWithoutTheCache) {
    for (const Refinement refinement : refinements) {
        Tracker cached(backend(), {.refinement = refinement}, draw(), grid);
        Tracker uncached(backend(), {.refinement = refinement}, draw(), grid, 7 * sizeof(BaseData));
        EXPECT_TRUE(cached.caches_base());
        EXPECT_FALSE(uncached.caches_base());
        for (int frame = 1; frame <= 3; ++frame) {
            const Image image = draw({{1.3 * frame, 0.2}, {.ux = 0.01F}}, 2, frame);
            for (Tracker* tracker : {&cached, &uncached}) tracker->track(image);
            EXPECT_EQ(cached.results(), uncached.results());
            if (frame == 2)
                for (Tracker* tracker : {&cached, &uncached}) tracker->update_base();
        }
    }
}

TEST_P(Tracking, AWindowMustFitByMatlabsRule) {
    const Image base = draw();
    for (const Point point : {Point{30.4, 85}, {171.5, 85}, {100, 30}, {100, 141}, {-5, 1e12}})
        EXPECT_EQ(failure(base, base, {point}), Status::edge);
    const std::vector<Point> corners{{30.5, 31}, {171.4, 140}};
    EXPECT_LT(error(track_pair(backend(), {}, base, base, corners), corners, {}), 0.003);
}

TEST_P(Tracking, EachFailureHasItsStatus) {
    const Image base = draw();
    const Image flat{base.shape, std::vector<float>(base.pixels.size(), 77.7F)};
    EXPECT_EQ(failure(base, flat), Status::flat);
    EXPECT_EQ(failure(flat, base), Status::flat);
    EXPECT_EQ(failure(base, random_image(base.shape, 256, 1)), Status::low_correlation);
    EXPECT_EQ(failure(base, draw({{15, 0}})), Status::too_far);
    EXPECT_LT(error(track_pair(backend(), {}, base, draw({{13.8, -13.8}})), grid, {{13.8, -13.8}}), 0.01);
    Image holed = base;
    holed.at(110, 90) = NAN;
    EXPECT_EQ(failure(holed, base), Status::not_finite);
    EXPECT_EQ(failure(base, holed), Status::not_finite);
}

TEST_P(Tracking, ChanceMatchesOfACoarsePatternAreRejected) {
    const Image base = draw({}, 3, 1, Speckle({300, 300}, 3, 1));
    const Image unrelated = draw({}, 3, 2, Speckle({300, 300}, 3, 2));
    const auto accepted = [&](const Settings& settings) {
        const auto points = make_grid(trackable_region(base.shape, 15), 15);
        return std::ranges::count(track_pair(backend(), settings, base, unrelated, points), Status::ok, &Track::status);
    };
    EXPECT_GT(accepted({.rule_out_chance = false}), 5);
    EXPECT_EQ(accepted({}), 0);
}

TEST_P(Tracking, NotANumberBesideAWindowDoesNoHarm) {
    Image base = draw();
    Image frame = draw({{0.5, 0.5}});
    for (int i = 0; i < 170; ++i) base.at(130, i) = base.at(i, 115) = frame.at(119, i) = frame.at(i, 104) = NAN;
    EXPECT_LT(error(track_pair(backend(), {}, base, frame, middle), middle, {{0.5, 0.5}}), 0.01);
}

TEST_P(Tracking, StripesCannotBeRefined) {
    Image stripes = draw();
    for (int y = 1; y < stripes.shape.height; ++y)
        std::copy_n(&stripes.at(0, 0), stripes.shape.width, &stripes.at(0, y));
    EXPECT_EQ(track_pair(backend(), {}, stripes, stripes, middle)[0].status, Status::flat);
}

TEST_P(Tracking, APointThatLeavesIsFlaggedAndThenRecovered) {
    const std::vector<Point> point{{165, 85}};
    for (const Refinement refinement : refinements) {
        Tracker tracker(backend(), {.refinement = refinement}, draw(), point);
        for (const double shift : {9.2, 18.2, 27.2, 36.2, 45.2, 54.2, 45.2, 36.2, 27.2, 18.2, 9.2}) {
            tracker.track(draw({{shift, 0}}));
            if (shift < 20) {
                EXPECT_LT(error(tracker.results(), point, {{shift, 0}}), 0.1) << shift;
            }
            if (shift > 30) {
                EXPECT_NE(tracker.results()[0].status, Status::ok) << shift;
            }
        }
    }
}

TEST_P(Tracking, AnExpectedShiftExtendsTheReach) {
    Tracker tracker(backend(), {}, draw(), grid);
    tracker.track(draw({{33.3, -20}}), {30, -22});
    EXPECT_LT(error(tracker.results(), grid, {{33.3, -20}}), 0.01);
}

TEST_P(Tracking, BaseUpdatesFollowAPatternThatChanges) {
    const std::vector<Point> points{{100.3, 85}, {80, 70.6}, {5, 5}};
    const Speckle other(speckle.shape(), 1.5, 9);
    Tracker fixed(backend(), {}, draw(), points);
    Tracker updated(backend(), {}, draw(), points);
    Motion motion;
    for (int frame = 1; frame <= 20; ++frame) {
        motion.shift = {0.7 * frame, 0.3 * frame};
        const auto mix = std::polar(1.0F, 0.08F * static_cast<float>(frame));
        Image image = draw(motion);
        const std::vector<float> arriving = other.draw(motion);
        for (size_t i = 0; i < arriving.size(); ++i)
            image.pixels[i] = mix.real() * image.pixels[i] + mix.imag() * arriving[i];
        fixed.track(image);
        updated.track(image);
        updated.update_base();
    }
    EXPECT_EQ(fixed.results()[0].status, Status::low_correlation);
    EXPECT_LT(error(updated.results(), {points[0], points[1]}, motion), 0.7);
    EXPECT_EQ(updated.results()[2].status, Status::lost);
}

TEST_P(Tracking, RefusesBadArguments) {
    const Image base = draw();
    const auto refusal_of = [&](const Settings& settings, const std::vector<Point>& points) {
        return refusal([&] { Tracker(backend(), settings, base, points).update_base(); });
    };
    EXPECT_THAT(refusal_of({.half_size = 1}, grid), HasSubstr("half-size"));
    EXPECT_THAT(refusal_of({.precision = 0}, grid), HasSubstr("precision"));
    EXPECT_THAT(refusal_of({}, {}), HasSubstr("0 points"));
    EXPECT_THAT(refusal_of({}, {{1, NAN}}), HasSubstr("point 1"));
    EXPECT_THAT(refusal_of({}, grid), HasSubstr("just been tracked"));
    EXPECT_THAT(refusal([&] { cpcorr(backend(), middle, grid, base, base); }), HasSubstr("1 starts"));
}

TEST(TrackingAcrossInstructionSets, GivesTheSameResults) {
    const auto cpu = open_cpu();
    const Image base = draw({}, 4, 1);
    const Image frame = draw({{9.3, -2.6}, {0.02F, -0.01F, 0.015F, 0.005F}}, 4, 2);
    const auto widest = track_pair(*cpu, {}, base, frame);
    for (const int64_t target : {HWY_AVX3, HWY_AVX2, HWY_STATIC_TARGET}) {
        if ((hwy::SupportedTargets() & target) == 0) continue;
        hwy::SetSupportedTargetsForTest(target);
        const auto tracks = track_pair(*cpu, {}, base, frame);
        hwy::SetSupportedTargetsForTest(0);
        expect_alike(tracks, widest, 0.003);
    }
}

class TrackingAcrossBackends : public GpuTest {};

TEST_F(TrackingAcrossBackends, AgreeOnEveryPoint) {
    const Image base = draw({}, 4, 1);
    const Image frame = draw({{5.3, -2.6}, {0.02F, -0.01F, 0.015F, 0.005F}}, 4, 2);
    const std::vector<Point> points = make_grid({{1, 1}, {201, 170}}, 4.7);
    for (const int half : {10, 15, 19})
        for (const Refinement refinement : refinements) {
            const Settings settings{.half_size = half, .refinement = refinement};
            // Refinement stops once a step is below 0.01 px, which one side may see a step before the other.
            expect_alike(track_pair(gpu(), settings, base, frame, points),
                         track_pair(cpu(), settings, base, frame, points),
                         refinement == Refinement::peak ? rounding_px : 0.003);
        }
}

}  // namespace
}  // namespace corral::testing
