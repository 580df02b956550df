#include <gmock/gmock.h>

#include <complex>
#include <numbers>

#include "tests/alignment/aligned_data.h"
#include "tests/support/backend_test.h"

namespace corral::testing {
namespace {
using simulation::DataSet;

class Calibrating : public BackendTest {};
ON_BOTH_BACKENDS(Calibrating);

TEST_P(Calibrating, FindsWhiteNoiseAFlatTransferAndTheSpreadOfShifts) {
    const DataSet data({.particles = 256, .snr = 0.5, .max_shift_fraction = 0.1});
    const Calibration found = align_data(backend(), data).calibration;
    // Unit noise has a power of one for each pixel, and the standard form divides it by the whole mean square.
    for (int ring = 3; ring < 32; ++ring) EXPECT_NEAR(found.noise_power[ring] / found.noise_power[20], 1, 0.15) << ring;
    EXPECT_NEAR(found.noise_power[20] / (64 * 64), 1 / 1.6, 0.1);
    for (int ring = 1; ring < 8; ++ring) EXPECT_NEAR(found.transfer[ring] / found.transfer[1], 1, 0.15) << ring;
    // The median of an even disc lies at 1 / sqrt(2) of its radius, and that of a Gaussian at sqrt(log 4) sigma.
    EXPECT_NEAR(found.shift_sigma_px, 6.4 / std::sqrt(2 * std::log(4)), 0.3);
    EXPECT_FALSE(found.inverted_contrast);
}

TEST_P(Calibrating, TellsRawFlippedAndCorrectedParticlesApart) {
    for (const double snr : {0.1, 10.0})
        for (const CtfState state : {CtfState::raw, CtfState::flipped, CtfState::none}) {
            DataSet data({.particles = 60,
                          .snr = snr,
                          .ctf = state != CtfState::none,
                          .phase_flipped = state == CtfState::flipped});
            if (state == CtfState::none) data.ctfs = DataSet({.particles = 60, .ctf = true}).ctfs;
            const Alignment found = align_data(backend(), data);
            EXPECT_EQ(found.calibration.ctf, state) << snr;
            EXPECT_FALSE(found.calibration.inverted_contrast);
            EXPECT_GE(fraction_correct(data, found, 10, 1), 0.95) << snr;
        }
}

/// Adds a rod, which looks the same after half a turn and outshines the molecule, at the molecule's pose.
void add_rod(std::span<float> image, const Pose& pose) {
    const std::complex<float> turn = std::polar(1.F, pose.psi_degrees * std::numbers::pi_v<float> / 180);
    for (int y = 0; y < 64; ++y)
        for (int x = 0; x < 64; ++x) {
            const auto at = turn * std::complex(static_cast<float>(x - 32) + pose.shift_x,
                                                static_cast<float>(y - 32) + pose.shift_y);
            image[y * 64 + x] += 60 * std::exp(-at.real() * at.real() / 200 - at.imag() * at.imag() / 4);
        }
}

TEST_P(Calibrating, SearchesHarderWhereTheReferencesAreMuchAlike) {
    DataSet data({.particles = 100, .references = 300});
    EXPECT_EQ(align_data(backend(), data).calibration.effort, 1);
    for (size_t i = 0; i < data.references.size(); ++i) add_rod(pixels_of(data.references, i), {});
    for (size_t i = 0; i < data.particles.size(); ++i) add_rod(pixels_of(data.particles, i), data.truth[i].pose);
    const Alignment found = align_data(backend(), data);
    EXPECT_GT(found.calibration.effort, 1);
    EXPECT_GE(fraction_correct(data, found, 1, 0.2), 0.95);
}

TEST_P(Calibrating, KeepsAForcedCtfState) {
    const DataSet data({.particles = 20, .snr = 1, .ctf = true});
    EXPECT_EQ(align_data(backend(), data, {.ctf = CtfState::flipped}).calibration.ctf, CtfState::flipped);
}

TEST_P(Calibrating, GainOffsetAndContrastLeaveThePosesAlone) {
    const simulation::Settings settings{.particles = 60, .snr = 0.2, .ctf = true};
    const Alignment plain = align_data(backend(), DataSet(settings));
    for (const auto& [gain, offset] : {std::pair{1e-6F, 0.F}, {1e6F, 0.F}, {1.F, 6e4F}, {-1.F, 0.F}}) {
        DataSet data(settings);
        for (float& pixel : pixels_of(data.particles)) pixel = gain * pixel + offset;
        for (float& pixel : pixels_of(data.references)) pixel /= std::abs(gain);
        const Alignment found = align_data(backend(), data);
        EXPECT_EQ(agreement(plain, found, 0.2, 0.05), 1) << gain << " " << offset;
        EXPECT_EQ(found.calibration.inverted_contrast, gain < 0);
    }
}

}  // namespace
}  // namespace corral::testing
