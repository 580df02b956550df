#include <gmock/gmock.h>

#include <algorithm>
#include <limits>

#include "backend/buffer.h"
#include "core/error.h"
#include "tests/alignment/aligned_data.h"
#include "tests/support/backend_test.h"

namespace corral::testing {
namespace {
using simulation::DataSet;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

class AwkwardInput : public BackendTest {};
ON_BOTH_BACKENDS(AwkwardInput);

void expect_finite(const Alignment& alignment) {
    for (const Match& m : alignment.matches)
        ASSERT_TRUE(std::isfinite(m.pose.psi_degrees + m.pose.shift_x + m.pose.shift_y + m.correlation +
                                  m.log_likelihood + m.weight));
    for (const float pixel : alignment.averages) ASSERT_TRUE(std::isfinite(pixel));
}

TEST_P(AwkwardInput, UnusableParticlesAreListedAndHarmNoOthers) {
    DataSet data({.particles = 30, .references = 10, .snr = 1, .ctf = true});
    pixels_of(data.particles, 3)[100] = std::numeric_limits<float>::quiet_NaN();
    pixels_of(data.particles, 7)[0] = std::numeric_limits<float>::infinity();
    std::ranges::fill(pixels_of(data.particles, 29), 5.F);
    const Alignment found = align_data(backend(), data, {.keep_best = 2, .averages = true});
    EXPECT_THAT(found.unusable_particles, ElementsAre(3, 7, 29));
    EXPECT_EQ(found.of(3).front().weight, 0);
    EXPECT_DOUBLE_EQ(fraction_correct(data, found, 3, 0.5), 0.9);
    expect_finite(found);
}

TEST_P(AwkwardInput, NothingButUnusableParticlesGivesNoNan) {
    DataSet data({.particles = 3, .references = 4, .ctf = true});
    std::ranges::fill(pixels_of(data.particles), 0.F);
    const Alignment found = align_data(backend(), data, {.averages = true});
    EXPECT_THAT(found.unusable_particles, ElementsAre(0, 1, 2));
    expect_finite(found);
}

TEST_P(AwkwardInput, PureNoiseAndARoundReferenceGiveNoNan) {
    DataSet data({.particles = 40, .references = 1, .snr = 1e-9});
    for (int i = 0; float& pixel : pixels_of(data.references)) {
        pixel =
            std::exp(-0.02F * static_cast<float>(std::pow(i % 64 - 32, 2) + std::pow(std::floor(i / 64.0) - 32, 2)));
        ++i;
    }
    expect_finite(align_data(backend(), data, {.averages = true}));
}

TEST_P(AwkwardInput, BlankReferencesNeverWin) {
    DataSet data({.particles = 40, .references = 6, .snr = 1});
    for (const size_t blank : {0, 4}) std::ranges::fill(pixels_of(data.references, blank), 0.F);
    const Alignment found = align_data(backend(), data, {.keep_best = 6});
    EXPECT_THAT(found.blank_references, ElementsAre(0, 4));
    EXPECT_EQ(found.matches_per_particle, 4);
    for (const Match& match : found.matches) EXPECT_NE(match.reference % 4, 0);
    for (size_t i = 0; i < data.particles.size(); ++i)
        if (data.nearest_reference[i] % 4 != 0) {
            EXPECT_EQ(found.of(i).front().reference, data.nearest_reference[i]);
        }
}

TEST_P(AwkwardInput, IdenticalReferencesShareTheirParticlesEvenly) {
    const DataSet data({.shape = {32, 32}, .particles = 400, .references = 1, .snr = 0.5});
    for (const size_t copies : {2, 40}) {
        ImagesInMemory same(data.references.shape(), copies);
        for (size_t i = 0; i < copies; ++i) data.references.read(0, same.view().slice(i, 1));
        const Alignment found = align([&] { return std::vector{&backend()}; }, {data.particles}, {same}, {});
        const auto in_first_half =
            std::ranges::count_if(found.matches, [&](const Match& m) { return m.reference < copies / 2; });
        EXPECT_NEAR(static_cast<double>(in_first_half), 200, 35) << copies;
    }
}

TEST_P(AwkwardInput, OneParticleAndOneReferenceWork) {
    const DataSet data({.particles = 1, .references = 1, .snr = 1});
    const Alignment found = align_data(backend(), data);
    EXPECT_EQ(fraction_correct(data, found, 2, 0.3), 1);
    EXPECT_EQ(found.matches.front().weight, 1);
}

TEST_P(AwkwardInput, IsRefusedWithTheCause) {
    DataSet data({.particles = 2, .references = 2});
    const ImagesInMemory narrow({48, 64}, 1);
    const auto devices = [&] { return std::vector{&backend()}; };
    EXPECT_THAT([&] { align(devices, {data.particles}, {narrow}, {}); },
                ThrowsMessage<InputError>(HasSubstr("48 x 64")));
    EXPECT_THAT([&] { align_data(backend(), data, {.max_frequency = 0.01F}); },
                ThrowsMessage<InputError>(HasSubstr("resolution limit")));
    std::ranges::fill(pixels_of(data.references), 1.F);
    EXPECT_THAT([&] { align_data(backend(), data); }, ThrowsMessage<InputError>(HasSubstr("every reference is blank")));
}

using CrowdedGpu = GpuTest;

TEST_F(CrowdedGpu, GivesTheSameAnswerOrTheAmountNeeded) {
    const DataSet data({.particles = 2000, .references = 100, .snr = 0.2});
    const DataSet large({.shape = {128, 128}, .particles = 1, .references = 400});
    const Alignment roomy = align_data(gpu(), data);
    const Buffer<std::byte> taken(gpu(), gpu().free_bytes() - (size_t{96} << 20U));
    EXPECT_EQ(agreement(roomy, align_data(gpu(), data), 0, 0), 1);
    EXPECT_THAT([&] { align_data(gpu(), large); }, ThrowsMessage<OutOfDeviceMemory>(HasSubstr("need 127 MiB")));
}

}  // namespace
}  // namespace corral::testing
