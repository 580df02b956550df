#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "alignment/selected_images.h"
#include "simulation/random.h"
#include "tests/alignment/aligned_data.h"
#include "tests/support/backend_test.h"
#include "tests/support/properties.h"

namespace corral::testing {
namespace {
using simulation::DataSet;

class PlantedPoses : public BackendTest {};
ON_BOTH_BACKENDS(PlantedPoses);

TEST_P(PlantedPoses, AreFoundPreciselyWithoutNoise) {
    const DataSet data({.particles = 40, .references = 200, .max_shift_fraction = 0.18});
    const Alignment found = align_data(backend(), data);
    EXPECT_EQ(fraction_correct(data, found, 0.3, 0.05), 1);
    for (const Match& match : found.matches) EXPECT_GT(match.correlation, 0.99);
}

TEST_P(PlantedPoses, AreFoundInNoiseAndBetweenTheGallerysViews) {
    const DataSet data({.particles = 100, .references = 500, .snr = 0.2, .between_references = true});
    EXPECT_GE(fraction_correct(data, align_data(backend(), data), 10, 1), 0.97);
}

TEST_P(PlantedPoses, AreFoundMirroredOnlyWhenAsked) {
    const DataSet data({.particles = 40, .snr = 1, .mirrors = true});
    EXPECT_EQ(fraction_correct(data, align_data(backend(), data, {.mirror = true}), 2, 0.3), 1);
    for (const Match& match : align_data(backend(), data).matches) EXPECT_FALSE(match.pose.flip);
}

TEST_P(PlantedPoses, AreFoundInBoxesOfAnyShape) {
    for (const Shape shape : {Shape{16, 16}, Shape{65, 65}, Shape{80, 47}, Shape{33, 100}, Shape{1024, 1024}}) {
        const DataSet data({.shape = shape, .particles = 4, .references = 4});
        EXPECT_EQ(fraction_correct(data, align_data(backend(), data), 2, 0.1 + shape.width / 2000.0), 1)
            << to_string(shape);
    }
}

TEST_P(PlantedPoses, AreFoundForAnySizesAndSeed) {
    expect_property(
        [&] {
            const auto any = [](int least, int most) { return any_within(least, most + 1); };
            const bool mirrors = any(0, 1) == 1;
            const DataSet data({.shape = {any(32, 70), any(32, 70)},
                                .particles = static_cast<size_t>(any(1, 9)),
                                .references = static_cast<size_t>(any(1, 20)),
                                .snr = 5,
                                .mirrors = mirrors,
                                .seed = static_cast<uint64_t>(any(1, 1000))});
            RC_ASSERT(fraction_correct(data, align_data(backend(), data, {.mirror = mirrors}), 3, 0.3) == 1);
        },
        12);
}

TEST_P(PlantedPoses, AFarOffParticleBeatsThePrior) {
    DataSet data({.particles = 80, .snr = 0.2, .max_shift_fraction = 0.01});
    const DataSet scattered({.particles = 80, .snr = 0.2, .max_shift_fraction = 0.2});
    const auto length = [](const View& view) { return std::hypot(view.pose.shift_x, view.pose.shift_y); };
    const size_t farthest = std::ranges::max_element(scattered.truth, {}, length) - scattered.truth.begin();
    scattered.particles.read(farthest, data.particles.view().slice(0, 1));
    data.truth[0] = scattered.truth[farthest];

    const Alignment found = align_data(backend(), data);
    EXPECT_LT(found.calibration.shift_sigma_px, 1);
    EXPECT_EQ(fraction_correct(data, found, 5, 1), 1);
}

TEST_P(PlantedPoses, ShiftsStayWithinTheLimit) {
    const DataSet data({.particles = 20, .snr = 1, .max_shift_fraction = 0.15});
    for (const float limit : {0.F, 3.F})
        for (const Match& match : align_data(backend(), data, {.max_shift_px = limit}).matches)
            EXPECT_LE(std::hypot(match.pose.shift_x, match.pose.shift_y), limit + 1e-4);
}

TEST_P(PlantedPoses, KeptMatchesAreDifferentReferencesInOrder) {
    const DataSet data({.particles = 20, .references = 30, .snr = 0.5});
    const Alignment found = align_data(backend(), data, {.keep_best = 30, .mirror = true});
    EXPECT_EQ(fraction_correct(data, found, 3, 0.5), 1);
    for (size_t i = 0; i < data.particles.size(); ++i) {
        std::set<uint32_t> references;
        for (const Match& match : found.of(i)) references.insert(match.reference);
        EXPECT_EQ(references.size(), 30);
        EXPECT_TRUE(std::ranges::is_sorted(found.of(i), std::greater{}, &Match::log_likelihood));
    }
}

TEST_P(PlantedPoses, TheMaskHidesWhatLiesBeyondIt) {
    DataSet data({.particles = 30, .references = 20, .snr = 1});
    for (size_t i = 0; i < data.references.size(); ++i)
        std::ranges::fill(pixels_of(data.references, i).subspan(5 * 64 + 28, 8), 1e3F);
    EXPECT_LT(fraction_correct(data, align_data(backend(), data), 3, 0.5), 0.5);
    EXPECT_EQ(fraction_correct(data, align_data(backend(), data, {.mask_radius_px = 23}), 3, 0.5), 1);
}

TEST_P(PlantedPoses, DetailBeyondTheResolutionLimitIsIgnored) {
    DataSet data({.particles = 20, .references = 20, .snr = 1});
    const Alignment clean = align_data(backend(), data, {.max_frequency = 0.2F});
    EXPECT_EQ(fraction_correct(data, clean, 3, 0.5), 1);
    EXPECT_EQ(clean.calibration.transfer.size(), 13);
    for (int i = 0; float& pixel : pixels_of(data.particles)) pixel += ++i % 4 < 2 ? 3 : -3;
    EXPECT_EQ(agreement(clean, align_data(backend(), data, {.max_frequency = 0.2F}), 0.3, 0.05), 1);
}

TEST_P(PlantedPoses, DoNotDependOnRowOrderRepeatsOrDevices) {
    const DataSet data({.shape = {48, 48}, .particles = 300, .references = 30, .snr = 0.05, .ctf = true});
    const Alignment plain = align_data(backend(), data);
    std::vector<size_t> rows;
    std::vector<Ctf> ctfs;
    for (size_t i = 0; i < 431; ++i) {
        rows.push_back((i * 77 + 5) % data.particles.size());
        ctfs.push_back(data.ctfs[rows.back()]);
    }
    const auto second = backend().shares_host_memory() ? open_cpu(3) : backend().another_queue();
    const alignment::SelectedImages shuffled(data.particles, rows);
    const Alignment other = align(
        [&] {
            return std::vector{&backend(), second.get()};
        },
        {shuffled, ctfs}, {data.references, data.directions}, {});

    const auto values = [](const Match& m) {
        return std::tuple(m.reference, m.pose.psi_degrees, m.pose.shift_x, m.pose.shift_y, m.correlation,
                          m.log_likelihood);
    };
    for (size_t i = 0; i < rows.size(); ++i) ASSERT_EQ(values(other.matches[i]), values(plain.matches[rows[i]]));
}

}  // namespace
}  // namespace corral::testing
