#include <fmt/core.h>

#include "io/image_name.h"
#include "tests/programs/align_program.h"

namespace corral::testing {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

class AlignForRelion : public AlignProgram {
protected:
    /// The particles, from two microscopes, in the layout of RELION 3.0 or of its later versions.
    void write_star(bool with_optics) const {
        std::string text = with_optics
                               ? "data_optics\nloop_\n_rlnOpticsGroup\n_rlnVoltage\n_rlnImagePixelSize\n_rlnBeamTiltX\n"
                                 "1 300 3 0.25\n2 200 3 0.5\ndata_particles\nloop_\n_rlnOpticsGroup\n"
                               : "data_\nloop_\n_rlnVoltage\n_rlnMagnification\n_rlnDetectorPixelSize\n";
        text += "_rlnImageName\n_rlnDefocusU\n_rlnPhaseShift\n_rlnOriginX\n_rlnAnglePsi\n_rlnRandomSubset\n";
        for (size_t i = 0; i < data->particles.size(); ++i)
            text += fmt::format("{} {} 15000 90 99 99 2\n",
                                with_optics ? std::to_string(i % 2 + 1) : fmt::format("{} 50000 15", 300 - i % 2 * 100),
                                io::image_name(i, "particles.mrcs"));
        write_file("in.star", text);
    }

    void expect_true_relion_poses(const io::Table& result) const {
        ASSERT_EQ(result.size(), data->particles.size());
        for (size_t i = 0; i < result.size(); ++i) {
            const auto value = [&](const char* label) { return static_cast<float>(numbers(result, label)[i]); };
            const View view{{value("rlnAngleRot"), value("rlnAngleTilt")},
                            {value("rlnAnglePsi"), value("rlnOriginXAngst") / 3, value("rlnOriginYAngst") / 3}};
            EXPECT_TRUE(data->is_correct(i, view, 5, 0.5)) << i;
        }
    }
};
ON_BOTH_BACKENDS(AlignForRelion);

TEST_P(AlignForRelion, OpticsGroupsPassThrough) {
    write_star(true);
    const io::Table result =
        aligned("-i in.star -r gallery.xmd -o out.star --ctf none --sampling 7", "particles@out.star");
    expect_true_relion_poses(result);
    EXPECT_THAT(texts(io::read_table("optics@out.star"), "rlnBeamTiltX"), ElementsAre("0.25", "0.5"));
    EXPECT_THAT(numbers(result, "rlnRandomSubset"), Each(2));
    EXPECT_FALSE(result.find("rlnOriginX"));
}

TEST_P(AlignForRelion, AnOldFileGetsOpticsGroups) {
    write_star(false);
    const io::Table result = aligned("-i in.star -r gallery.xmd -o out.star --ctf none", "particles@out.star");
    expect_true_relion_poses(result);
    const io::Table optics = io::read_table("optics@out.star");
    EXPECT_THAT(numbers(optics, "rlnVoltage"), ElementsAre(300, 200));
    EXPECT_THAT(numbers(optics, "rlnImagePixelSize"), Each(3));
    EXPECT_EQ(numbers(result, "rlnOpticsGroup").at(5), 2);
    EXPECT_FALSE(result.find("rlnVoltage"));
}

TEST_P(AlignForRelion, AModelFileListsTheReferences) {
    std::string model = "data_model_general\n_rlnNrClasses 12\ndata_model_classes\nloop_\n_rlnReferenceImage\n";
    for (size_t i = 0; i < 12; ++i) model += io::image_name(i, "gallery.mrcs") + "\n";
    write_file("model.star", model);
    const io::Table result = aligned("-i particles.xmd -r model.star -o out.star", "particles@out.star");
    for (size_t i = 0; i < 16; ++i) EXPECT_EQ(numbers(result, "rlnClassNumber").at(i), data->nearest_reference[i] + 1);
}

TEST_P(AlignForRelion, CtfsSurviveAJourneyThroughXmippsFormat) {
    write_star(true);
    const io::Table xmipp = aligned("-i in.star -r gallery.xmd -o out.xmd --ctf none");
    expect_true_poses(xmipp);
    EXPECT_FALSE(xmipp.find("rlnAnglePsi"));
    EXPECT_EQ(numbers(xmipp, "ctfVoltage").at(1), 200);
    aligned("-i out.xmd -r gallery.xmd -o out.star --ctf none", "out.star");
    for (const char* path : {"out.xmd", "out.star"}) {
        const Ctf ctf = io::read_ctfs(io::ImageSet(path)).at(1);
        EXPECT_EQ(ctf.defocus_v_angstrom, 15000);
        EXPECT_EQ(ctf.voltage_kv, 200);
        EXPECT_EQ(ctf.pixel_angstrom, 3);
        EXPECT_NEAR(ctf.phase_shift_degrees, 90, 1e-3);
    }
}

TEST_P(AlignForRelion, RelionReconstructsTheMoleculeFromOurFile) {
    if (!is_on_path("relion_reconstruct")) GTEST_SKIP() << "RELION is not installed";
    for (const bool flipped : {false, true}) {
        simulate({.shape = {32, 32},
                  .particles = 200,
                  .references = 60,
                  .snr = 50,
                  .mirrors = true,
                  .ctf = true,
                  .phase_flipped = flipped,
                  .pixel_angstrom = 4});
        aligned("-i particles.xmd -r gallery.xmd -o out.star --mirror", "out.star");
        const Finished finished = run_program("relion_reconstruct --i out.star --o map.mrc --ctf");
        ASSERT_EQ(finished.status, 0) << finished;
        EXPECT_GT(pearson(read_images("map.mrc"), data->molecule.volume(32)), 0.95) << "flipped: " << flipped;
    }
}

}  // namespace
}  // namespace corral::testing
