#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "core/error.h"
#include "tests/alignment/aligned_data.h"
#include "tests/support/backend_test.h"

namespace corral::testing {
namespace {
using simulation::DataSet;
using ::testing::ElementsAre;

// Shifts are whole pixels and turns whole degrees.
constexpr double degrees = 6;
constexpr double pixels = 1.2;

Alignment align_iteratively(Backend& backend, const DataSet& data, AlignmentOptions options = {}) {
    options.method = Method::iterative;
    return align_data(backend, data, options);
}

class Iterative : public BackendTest {};
ON_BOTH_BACKENDS(Iterative);

TEST_P(Iterative, FindsPlantedPosesInEvenOddAndRectangularBoxes) {
    for (const Shape shape : {Shape{48, 48}, Shape{47, 47}, Shape{56, 45}}) {
        const DataSet data(
            {.shape = shape, .particles = 20, .references = 7, .snr = 2, .max_shift_fraction = 0.06, .mirrors = true});
        const Alignment found = align_iteratively(backend(), data, {.mirror = true});
        EXPECT_GE(fraction_correct(data, found, degrees, pixels), 0.9) << to_string(shape);
        EXPECT_FALSE(found.calibration.inverted_contrast);
    }
}

TEST_P(Iterative, IgnoresOffsetScaleAndSign) {
    DataSet data({.shape = {40, 40}, .particles = 12, .references = 5, .snr = 2});
    const Alignment plain = align_iteratively(backend(), data);
    for (float& pixel : pixels_of(data.particles)) pixel = 60000 - 10 * pixel;
    const Alignment changed = align_iteratively(backend(), data);
    EXPECT_TRUE(changed.calibration.inverted_contrast);
    EXPECT_EQ(agreement(plain, changed, 1.01, 0.1), 1);
}

TEST_P(Iterative, NoShiftExceedsTheLimit) {
    const DataSet data({.shape = {40, 40}, .particles = 10, .references = 4, .snr = 1, .max_shift_fraction = 0.2});
    for (const float limit : {0.F, 2.5F})
        for (const Match& match : align_iteratively(backend(), data, {.keep_best = 4, .max_shift_px = limit}).matches)
            EXPECT_LE(std::hypot(match.pose.shift_x, match.pose.shift_y), limit + 0.01);
}

TEST_P(Iterative, SetsAsideUnusableParticlesAndBlankReferences) {
    DataSet data({.shape = {32, 32}, .particles = 8, .references = 4, .snr = 2});
    pixels_of(data.particles, 3)[100] = NAN;
    std::ranges::fill(pixels_of(data.references, 1), 2.F);
    const Alignment found = align_iteratively(backend(), data, {.keep_best = 4, .mirror = true, .averages = true});
    EXPECT_THAT(found.unusable_particles, ElementsAre(3));
    EXPECT_THAT(found.blank_references, ElementsAre(1));
    EXPECT_EQ(found.of(3).front().weight, 0);
    std::set<uint32_t> references;
    for (const Match& match : found.of(0)) references.insert(match.reference);
    EXPECT_EQ(found.matches_per_particle, 3);
    EXPECT_THAT(references, ElementsAre(0, 2, 3));
    EXPECT_TRUE(std::ranges::all_of(found.averages, [](float pixel) { return std::isfinite(pixel); }));

    std::ranges::fill(pixels_of(data.references), 0.F);
    EXPECT_THROW(align_iteratively(backend(), data), InputError);
}

TEST_P(Iterative, RefusesOptionsThatItCannotHonour) {
    const DataSet data({.shape = {32, 32}, .particles = 1, .references = 1, .ctf = true});
    EXPECT_THROW(align_iteratively(backend(), data, {.ctf = CtfState::raw}), InputError);
    EXPECT_THROW(align_iteratively(backend(), data, {.max_frequency = 0.2F}), InputError);
}

using IterativeOnBoth = GpuTest;

TEST_F(IterativeOnBoth, GiveTheSamePoses) {
    const DataSet data({.shape = {48, 48}, .particles = 50, .references = 9, .snr = 0.5, .mirrors = true});
    const AlignmentOptions options{.mirror = true};
    EXPECT_GE(agreement(align_iteratively(cpu(), data, options), align_iteratively(gpu(), data, options), 1.01, 0.1),
              0.96);
}

}  // namespace
}  // namespace corral::testing
