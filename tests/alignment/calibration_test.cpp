#include <gmock/gmock.h>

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
