#include <gmock/gmock.h>

#include <algorithm>
#include <numeric>

#include "alignment/significance.h"
#include "simulation/random.h"
#include "tests/alignment/aligned_data.h"
#include "tests/support/backend_test.h"

namespace corral::testing {
namespace {
using alignment::ScoreTally;
using simulation::DataSet;

TEST(Significance, IsAScoresShareOfTheBestTimesItsRankInThePool) {
    const std::vector<Direction> directions{{0, 0}, {90, 8}, {0, 60}};
    simulation::Random random(1, 0);
    alignment::ScoreCounts counts(directions.size());
    std::vector<std::vector<float>> pools(2);
    for (size_t reference = 0; reference < directions.size(); ++reference)
        for (int particle = 0; particle < 500; ++particle) {
            const auto score = static_cast<float>(random.uniform(0.1, 0.3 + 0.2 * static_cast<double>(reference)));
            ++counts.counts[reference * ScoreTally::bins + ScoreTally::bin(ScoreTally::level(score))];
            counts.highest[reference] = std::max(counts.highest[reference], ScoreTally::level(score));
            pools[reference / 2].push_back(score);
        }
    const alignment::Significance significance(counts, directions, 10);
    for (size_t reference = 0; reference < directions.size(); ++reference) {
        std::vector<float>& pool = pools[reference / 2];
        std::ranges::sort(pool);
        for (size_t rank = 0; rank < pool.size(); ++rank)
            ASSERT_NEAR(significance.weight(reference, pool[rank]),
                        pool[rank] / pool.back() * static_cast<float>(rank) / static_cast<float>(pool.size() - 1),
                        0.01);
    }
}

class Weights : public BackendTest {};
ON_BOTH_BACKENDS(Weights);

TEST_P(Weights, AreLowForJunk) {
    DataSet data({.particles = 100, .references = 5, .snr = 0.3});
    DataSet({.particles = 10, .snr = 1e-9, .seed = 2}).particles.read(0, data.particles.view().slice(0, 10));
    const Alignment found = align_data(backend(), data);
    const auto matches = std::span(found.matches);
    EXPECT_LT(std::ranges::max(matches.first(10), {}, &Match::weight).weight, 0.05);
    EXPECT_GT(std::ranges::min(matches.subspan(10), {}, &Match::weight).weight, 0.3);
    EXPECT_LE(std::ranges::max(matches, {}, &Match::weight).weight, 1);
}

TEST_P(Weights, CanDecideTheOrder) {
    const DataSet data({.particles = 60, .references = 20, .snr = 0.05});
    const Alignment found = align_data(backend(), data, {.keep_best = 3, .rank_by_weight = true});
    ASSERT_EQ(found.matches.size(), 180);
    for (size_t i = 0; i < 60; ++i) EXPECT_TRUE(std::ranges::is_sorted(found.of(i), std::greater{}, &Match::weight));
}

/// The distance between two images, as a fraction of the second one's length.
double relative_error(const float* found, std::span<const float> expected) {
    const auto squared_difference = [](float a, float b) { return double{a - b} * (a - b); };
    return std::sqrt(std::inner_product(expected.begin(), expected.end(), found, 0.0, std::plus{}, squared_difference) /
                     std::inner_product(expected.begin(), expected.end(), expected.begin(), 0.0));
}

class Averages : public BackendTest {};
ON_BOTH_BACKENDS(Averages);

TEST_P(Averages, GiveBackTheReferencesAndZerosForEmptyClasses) {
    DataSet data({.shape = {65, 60}, .particles = 30, .references = 40, .mirrors = true});
    const Alignment found = align_data(backend(), data, {.mirror = true, .averages = true});
    for (size_t i = 0; i < data.references.size(); ++i) {
        const auto average = std::span(found.averages).subspan(i * 65 * 60, size_t{65} * 60);
        if (std::ranges::count(data.nearest_reference, i) > 0)
            EXPECT_LT(relative_error(average.data(), pixels_of(data.references, i)), 0.05) << i;
        else
            EXPECT_EQ(std::ranges::count(average, 0.F), average.size()) << i;
    }
}

TEST_P(Averages, UndoEachParticlesCtf) {
    for (const bool flipped : {false, true}) {
        DataSet data({.particles = 120, .references = 2, .ctf = true, .phase_flipped = flipped});
        const Alignment found = align_data(backend(), data, {.averages = true});
        for (size_t i = 0; i < 2; ++i)
            EXPECT_LT(relative_error(&found.averages[i * 64 * 64], pixels_of(data.references, i)), 0.2);
    }
}

using BothBackends = GpuTest;

TEST_F(BothBackends, AgreeOnEveryStageOfAnAlignment) {
    for (const bool ctf : {false, true}) {
        const DataSet data(
            {.shape = {72, 65}, .particles = 300, .references = 70, .snr = 0.3, .mirrors = true, .ctf = ctf});
        const AlignmentOptions options{.mirror = true, .averages = true};
        const Alignment expected = align_data(cpu(), data, options);
        const Alignment found = align_data(gpu(), data, options);
        // The GPU searches in half precision, so refinement may start a grid step away and end a little apart.
        EXPECT_LT(relative_error(found.calibration.transfer.data(), expected.calibration.transfer), 0.01);
        EXPECT_LT(relative_error(found.calibration.noise_power.data(), expected.calibration.noise_power), 0.002);
        EXPECT_NEAR(found.calibration.shift_sigma_px, expected.calibration.shift_sigma_px, 0.02);
        ASSERT_EQ(agreement(expected, found, 0.1, 0.02), 1);
        for (size_t i = 0; i < expected.matches.size(); ++i) {
            EXPECT_NEAR(found.matches[i].log_likelihood / expected.matches[i].log_likelihood, 1, 2e-3);
            EXPECT_NEAR(found.matches[i].correlation, expected.matches[i].correlation, 1e-3);
            EXPECT_NEAR(found.matches[i].weight, expected.matches[i].weight, 0.02);
        }
        EXPECT_LT(relative_error(found.averages.data(), expected.averages), 0.01);
    }
}

}  // namespace
}  // namespace corral::testing
