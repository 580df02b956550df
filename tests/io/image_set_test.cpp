#include "io/image_set.h"

#include <gmock/gmock.h>

#include <numeric>

#include "io/particle_metadata.h"
#include "tests/support/files.h"

namespace corral::io {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using testing::read_images;
using testing::refusal;
using testing::write_file;

/// Images of one pixel, counting up from `first`.
void write_counting(const std::string& path, float first, double pixel_angstrom = 1) {
    std::array<float, 3> pixels;
    std::iota(pixels.begin(), pixels.end(), first);
    testing::write_images(path, {pixels.data(), {1, 1}, 3}, pixel_angstrom);
}

class ImageSets : public ::testing::Test {
protected:
    ImageSets() { write_counting("a.mrcs", 1); }

    static ImageSet table_of(const std::string& labels_and_rows) {
        write_file("t.xmd", "data_\nloop_\n" + labels_and_rows);
        return ImageSet("t.xmd");
    }

    const testing::ScratchFolder folder;
};

TEST_F(ImageSets, RowsMayMixFormatsRepeatAndBeDisabled) {
    write_counting("b.stk", 11);
    write_counting("c.hdf", 21);
    table_of("_image\n_enabled\n3@a.mrcs 1\n1@b.stk 1\n2@b.stk 1\n1@gone.stk -1\n2@c.hdf 1\n1@a.mrcs 0\n3@a.mrcs 1\n");
    EXPECT_THAT(read_images("t.xmd"), ElementsAre(3, 11, 12, 22, 3));
}

TEST_F(ImageSets, PathsAreTriedFromHereThenFromTheTableUpwards) {
    write_counting("project/a.mrcs", 11);
    write_counting("project/a/x.mrcs", 21);
    write_counting("project/b/x.mrcs", 31);
    write_counting("project/run/near.mrcs", 41);
    write_file("project/run/t.xmd", "data_\nloop_\n_image\n1@a.mrcs\n1@a/x.mrcs\n1@b/x.mrcs\n1@near.mrcs\n");
    EXPECT_THAT(read_images("project/run/t.xmd"), ElementsAre(1, 21, 31, 41));

    write_file("project/run/t.xmd", "data_\nloop_\n_image\n1@elsewhere/near.mrcs\n");
    EXPECT_THAT(refusal([] { read_images("project/run/t.xmd"); }),
                AllOf(HasSubstr("t.xmd, line 4: cannot find elsewhere/near.mrcs"),
                      HasSubstr("project/run/elsewhere/near.mrcs"), HasSubstr("project/elsewhere/near.mrcs")));
}

TEST_F(ImageSets, BadRowsAreRefusedWithTheirLine) {
    const std::array<float, 2> wider{};
    testing::write_images("wider.mrcs", {wider.data(), {2, 1}, 1});
    for (const auto& [row, message] : std::initializer_list<std::pair<std::string, const char*>>{
             {"0@a.mrcs", "line 5: 0@a.mrcs: images are numbered from 1"},
             {"-1@a.mrcs", "numbered from 1"},
             {"4@a.mrcs", "line 5: there is no image 4 in a.mrcs, which holds 3"},
             {"a.mrcs", "holds 3 images; name one"},
             {"1@wider.mrcs", "line 5: the images of wider.mrcs are 2 x 1, but those of a.mrcs are 1 x 1"},
         })
        EXPECT_THAT(refusal([&row = row] { table_of("_image\n1@a.mrcs\n" + row); }), HasSubstr(message));
    EXPECT_THAT(refusal([] { table_of("_image\n"); }), HasSubstr("it has no rows"));
    EXPECT_THAT(refusal([] { table_of("_image\n_enabled\n1@a.mrcs -1"); }), HasSubstr("all its rows are disabled"));
    EXPECT_THAT(refusal([] { table_of("_micrograph\nm.mrc"); }), HasSubstr("no column named image"));
}

TEST_F(ImageSets, EachParticleTakesItsOwnOpticsGroup) {
    const std::string head =
        "data_optics\nloop_\n_rlnOpticsGroup\n_rlnVoltage\n_rlnImagePixelSize\n7 300 1.5\n2 200 2.5\n"
        "data_particles\nloop_\n_rlnImageName\n_rlnOpticsGroup\n_rlnDefocusU\n1@a.mrcs 2 9000\n";
    write_file("t.star", head + "2@a.mrcs 7 12000\n");
    const std::vector<Ctf> ctfs = read_ctfs(ImageSet("t.star"));
    EXPECT_EQ(ctfs.at(0).voltage_kv, 200);
    EXPECT_EQ(ctfs.at(0).defocus_v_angstrom, 9000);
    EXPECT_EQ(ctfs.at(1).pixel_angstrom, 1.5);

    write_file("t.star", head + "2@a.mrcs 3 12000\n");
    EXPECT_THAT(refusal([] { ImageSet("t.star").size(); }), HasSubstr("optics group 3 is not in data_optics"));
}

TEST_F(ImageSets, ThePixelSizeComesFromTheUserTheRowsOrTheStack) {
    write_counting("b.mrcs", 1, 2.5);
    EXPECT_THAT(read_pixel_sizes(table_of("_image\n1@a.mrcs")), ::testing::IsEmpty());
    EXPECT_THAT(read_pixel_sizes(table_of("_image\n1@b.mrcs")), ElementsAre(2.5));
    EXPECT_THAT(read_pixel_sizes(table_of("_image\n_samplingRate\n1@b.mrcs 3")), ElementsAre(3));
    EXPECT_THAT(read_pixel_sizes(table_of("_image\n_samplingRate\n1@b.mrcs 3"), 4), ElementsAre(4));
    EXPECT_THAT(read_pixel_sizes(table_of("_rlnImageName\n_rlnMagnification\n_rlnDetectorPixelSize\n1@a.mrcs 40000 5")),
                ElementsAre(1.25));
}

TEST_F(ImageSets, XmippsCtfMayBeInAFileOfItsOwn) {
    write_file("m.ctfparam",
               "data_fullMicrograph\n _ctfSamplingRate 2\n _ctfDefocusU 15000\n _ctfVPPphaseshift 1.5707963\n"
               " _ctfVPPRadius 0.005\n");
    const Ctf ctf = read_ctfs(table_of("_image\n_ctfModel\n1@a.mrcs m.ctfparam")).at(0);
    EXPECT_EQ(ctf.defocus_u_angstrom, 15000);
    EXPECT_EQ(ctf.pixel_angstrom, 2);
    EXPECT_NEAR(ctf.phase_shift_degrees, 90, 1e-4);
}

}  // namespace
}  // namespace corral::io
