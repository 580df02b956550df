#include "simulation/data_set.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numbers>
#include <numeric>

#include "io/particle_metadata.h"
#include "simulation/microscope.h"
#include "tests/support/files.h"

namespace corral::simulation {
namespace {

using ::testing::FloatNear;
using ::testing::Pointwise;

constexpr Shape box{33, 33};

std::vector<float> projection(const View& view) {
    std::vector<float> image(box.pixels());
    Molecule(box.width, 5).project(view, {image.data(), box});
    return image;
}

float at(const std::vector<float>& image, int x, int y) {
    return image[(y + box.height / 2) * box.width + x + box.width / 2];
}

// A quarter turn and whole shifts take pixels to pixels, so that both formulas can be checked without interpolation.
TEST(Simulation, PosesFollowBothOfXmippsConventions) {
    const Direction direction{40, 70};
    const std::vector<float> reference = projection({direction, {}});
    for (const bool flip : {false, true}) {
        const Pose pose{90, 2, -3, flip};
        const std::vector<float> image = projection({direction, pose});
        const Pose flat = to_2d_convention(pose);
        const int mirror = flip ? -1 : 1;
        const int sine = flat.psi_degrees > 0 ? 1 : -1;
        for (int y = -10; y <= 10; ++y) {
            for (int x = -10; x <= 10; ++x) {
                ASSERT_NEAR(at(image, x, y), at(reference, -(y - 3), mirror * x + 2), 1e-4);
                ASSERT_NEAR(
                    at(image, x, y),
                    at(reference, mirror * sine * y + std::lround(flat.shift_x), -sine * x + std::lround(flat.shift_y)),
                    1e-4);
            }
        }
    }
}

TEST(Simulation, AFlippedViewIsAPlainViewFromBehind) {
    const View flipped{{-25, 110}, {33, 1.5F, -2.25F, true}};
    EXPECT_FALSE(without_flip(flipped).pose.flip);
    EXPECT_THAT(projection(without_flip(flipped)), Pointwise(FloatNear(1e-4F), projection(flipped)));
    EXPECT_NEAR(degrees_between({{10, 20}, {30}}, {{10, 27}, {30}}), 7, 1e-9);
}

TEST(Simulation, TheVolumeSumsToItsProjection) {
    const std::vector<float> volume = Molecule(box.width, 5).volume(box.width);
    std::vector<float> sum(box.pixels());
    for (size_t i = 0; i < volume.size(); ++i) sum[i % sum.size()] += volume[i];
    EXPECT_THAT(sum, Pointwise(FloatNear(1e-3F), projection({})));
}

TEST(Simulation, ACtfScalesEachWaveByItsValue) {
    const Ctf ctf{20000, 15000, 30, 300, 2.7F, 0.1F, 0, 0, 3};
    EXPECT_NEAR(ctf_value(ctf, 0, 0), 0.1, 1e-7);
    constexpr Shape shape{16, 12};
    std::vector<float> wave;
    for (int y = 0; y < shape.height; ++y)
        for (int x = 0; x < shape.width; ++x)
            wave.push_back(static_cast<float>(std::cos(2 * std::numbers::pi * (3.0 * x / 16 - 2.0 * y / 12))));
    std::vector<float> filtered = wave;
    apply_ctfs({filtered.data(), shape}, std::span(&ctf, 1), false);
    for (float& value : wave) value *= static_cast<float>(ctf_value(ctf, 3.0 / 16, -2.0 / 12));
    EXPECT_THAT(filtered, Pointwise(FloatNear(1e-5F), wave));
}

TEST(Simulation, FilesHoldTheParticlesWithTheirNoiseAndCtfs) {
    const testing::ScratchFolder folder;
    const DataSet data({.particles = 20, .references = 5, .snr = 0.5, .ctf = true});
    data.write(".");
    const std::vector<float> pixels = testing::read_images("particles.xmd");
    ASSERT_EQ(pixels, testing::read_images(data.particles, 0, 20));
    const double power =
        std::inner_product(pixels.begin(), pixels.end(), pixels.begin(), 0.0) / static_cast<double>(pixels.size());
    EXPECT_NEAR(power, 1.5, 0.05);
    EXPECT_EQ(io::read_ctfs(io::ImageSet("particles.xmd"))[19].defocus_v_angstrom, data.ctfs[19].defocus_v_angstrom);
    EXPECT_NEAR(io::read_directions(io::ImageSet("gallery.xmd"))[4].tilt_degrees, data.directions[4].tilt_degrees,
                1e-6);
}

}  // namespace
}  // namespace corral::simulation
