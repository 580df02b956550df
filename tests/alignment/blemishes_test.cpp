#include <gmock/gmock.h>

#include <complex>

#include "backend/fft.h"
#include "simulation/random.h"
#include "tests/alignment/aligned_data.h"
#include "tests/support/backend_test.h"

namespace corral::testing {
namespace {
using simulation::DataSet;
constexpr int box = 64;

/// Replaces each pixel with `change(image, x, y, value)`, where x and y count from the centre.
template <typename Change>
void edit(ImagesInMemory& images, const Change& change) {
    for (size_t i = 0; i < images.size(); ++i)
        for (int at = 0; float& pixel : pixels_of(images, i)) {
            const auto [row, column] = std::div(at++, box);
            pixel = change(i, static_cast<float>(column) - box / 2.F, static_cast<float>(row) - box / 2.F, pixel);
        }
}

void keep_cycles(ImagesInMemory& images, double least, double most) {
    const auto cpu = open_cpu(1);
    Fft<float> forward(*cpu, {.size = {box, box}});
    Fft<float> inverse(*cpu, {.size = {box, box}, .direction = FftDirection::inverse});
    std::vector<std::complex<float>> spectrum(size_t{box} * (box / 2 + 1));
    for (size_t i = 0; i < images.size(); ++i) {
        forward.forward(images.view().image(i), spectrum.data(), 1);
        for (int at = 0; std::complex<float> & value : spectrum) {
            const auto [row, kx] = std::div(at++, box / 2 + 1);
            const double cycles = std::hypot(kx, std::min(row, box - row));
            value *= cycles >= least && cycles <= most ? 1.F / (box * box) : 0;
        }
        inverse.inverse(spectrum.data(), images.view().image(i), 1);
    }
}

void mask_softly(ImagesInMemory& images, float offset, float radius) {
    edit(images, [&](size_t, float x, float y, float value) {
        constexpr float edge_px = 4;
        const float depth = std::clamp((radius - std::hypot(x, y)) / edge_px, 0.F, 1.F);
        return (value + offset) * depth * depth * (3 - 2 * depth);
    });
}

/// What real particles and references bring that the model lacks. The unblemished data give nearly all poses.
class Blemishes : public BackendTest {
protected:
    void expect_right_poses(double fraction = 0.95) {
        const Alignment found = align_data(backend(), data);
        EXPECT_GE(fraction_correct(data, found, 8, 1), fraction);
        EXPECT_FALSE(found.calibration.inverted_contrast);
    }

    DataSet data{{.particles = 90, .references = 30, .snr = 0.1}};
};
ON_BOTH_BACKENDS(Blemishes);

TEST_P(Blemishes, AHighPassFilter) {
    keep_cycles(data.particles, 3.5, box);
    expect_right_poses(0.85);
}

TEST_P(Blemishes, ALowPassFilterAndThenAHardMask) {
    keep_cycles(data.particles, 0, 11);
    edit(data.particles, [](size_t, float x, float y, float value) { return std::hypot(x, y) < 28 ? value : 0; });
    expect_right_poses();
}

TEST_P(Blemishes, ParticlesMaskedOnAPedestal) {
    edit(data.particles, [](size_t, float x, float y, float value) { return std::hypot(x, y) < 28 ? value + 10 : 0; });
    expect_right_poses();
}

TEST_P(Blemishes, ReferencesMaskedOnAPedestal) {
    edit(data.references, [](size_t, float x, float y, float value) { return std::hypot(x, y) < 27 ? value + 30 : 0; });
    expect_right_poses();
}

TEST_P(Blemishes, ParticlesSoftlyMaskedOnAPedestal) {
    mask_softly(data.particles, 1, 31);
    expect_right_poses();
}

TEST_P(Blemishes, ParticlesSoftlyMaskedOnAHugePedestal) {
    mask_softly(data.particles, -1000, 31);
    expect_right_poses();
}

TEST_P(Blemishes, ReferencesSoftlyMaskedOnAPedestal) {
    mask_softly(data.references, 5 * std::ranges::max(pixels_of(data.references)), 31);
    expect_right_poses();
}

TEST_P(Blemishes, ATightSoftMaskIsNoPedestal) {
    DataSet bright({.particles = 90, .references = 30, .snr = 3, .max_shift_fraction = 0});
    const Alignment plain = align_data(backend(), bright);
    mask_softly(bright.particles, 0, 23);
    EXPECT_EQ(agreement(align_data(backend(), bright), plain, 1, 0.2), 1);
}

TEST_P(Blemishes, AStripOfZerosBesideAnOffset) {
    edit(data.particles,
         [](size_t i, float x, float y, float value) { return (i % 2 == 0 ? x : -y) < 26 ? value + 5 : 0; });
    expect_right_poses();
}

TEST_P(Blemishes, Ramps) {
    edit(data.particles, [](size_t i, float x, float y, float value) {
        const std::complex<float> slope = simulation::Random(1, i).normal_pair() / 10.F;
        return value + slope.real() * x + slope.imag() * y;
    });
    expect_right_poses();
}

TEST_P(Blemishes, AHotPixel) {
    edit(data.particles, [](size_t, float x, float y, float value) { return x == 9 && y == -5 ? 200 : value; });
    expect_right_poses();
}

TEST_P(Blemishes, JunkDoesNotSwayTheCalibration) {
    const Calibration clean = align_data(backend(), data).calibration;
    edit(data.particles, [](size_t i, float x, float y, float value) {
        return i % 3 != 0 ? value : value + 5 * std::sin(x / 4 + static_cast<float>(i)) * std::cos(y / 5);
    });
    EXPECT_THAT(align_data(backend(), data).calibration.noise_power[3] / clean.noise_power[3],
                ::testing::FloatNear(1, 0.2F));
    expect_right_poses(0.63);
}

}  // namespace
}  // namespace corral::testing
