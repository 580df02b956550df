// Against what Xmipp and RELION themselves wrote. Their files are not part of this repository.
#include <map>

#include "tests/programs/align_program.h"

namespace corral::testing {
namespace {

class AlignOutsideData : public AlignProgram {
protected:
    void SetUp() override {
        if (outside_data("").empty()) GTEST_SKIP() << "no outside data";
        AlignProgram::SetUp();
    }
    static std::string xmipp(const std::string& file) { return outside_data("xmipp_run/" + file); }
};
ON_BOTH_BACKENDS(AlignOutsideData);

TEST_P(AlignOutsideData, LayoutPosesAndCorrelationsAgreeWithXmipps) {
    const io::Table ours = aligned("-i " + xmipp("particles.xmd") + " -r " + xmipp("gallery.doc") +
                                   " -o out.xmd --keepBestN 1 --oUpdatedRefs update_classes");
    const io::Table theirs = io::read_table(xmipp("update.xmd"));
    EXPECT_EQ(read_file("out.xmd").substr(0, 40), read_file(xmipp("update.xmd")).substr(0, 40));
    EXPECT_THAT(ours.labels(), ::testing::IsSupersetOf(theirs.labels()));
    for (const char* label : {"image", "itemId", "enabled", "flip"})
        EXPECT_EQ(texts(ours, label), texts(theirs, label));

    size_t same = 0;
    for (size_t row = 0; row < ours.size(); ++row) {
        const auto difference = [&](const char* label) {
            return numbers(ours, label)[row] - numbers(theirs, label)[row];
        };
        EXPECT_GT(difference("maxCC"), -0.01) << row;
        if (difference("ref") != 0) continue;
        ++same;
        // Xmipp's angles come in steps of 2.6 degrees, and its shifts in whole pixels.
        EXPECT_NEAR(std::remainder(difference("anglePsi"), 360), 0, 6) << row;
        EXPECT_NEAR(std::hypot(difference("shiftX"), difference("shiftY")), 0, 1) << row;
        EXPECT_NEAR(difference("maxCC"), 0, 0.03) << row;
        EXPECT_NEAR(difference("angleRot"), 0, 1e-4);
    }
    EXPECT_GE(same, ours.size() * 2 / 3);

    for (const char* label : {"image", "ref"})
        EXPECT_EQ(texts(io::read_table("update_classes.xmd"), label),
                  texts(io::read_table(xmipp("update_classes.xmd")), label));
    EXPECT_THAT(io::TableFile::read("update_classes.xmd").block_names(),
                ::testing::IsSupersetOf(io::TableFile::read(xmipp("update_classes.xmd")).block_names()));
}

TEST_P(AlignOutsideData, The2dPosesAreThoseThatXmippApplies) {
    const io::ImageSet applied(xmipp("poses2d_applied.stk"));
    const io::ImageSet originals(xmipp("poses2d.xmd"));
    for (size_t row = 0; row < originals.size(); ++row) {
        // Xmipp moved the particle to make this reference, so aligning to it must give the same pose and image.
        const io::Table result = aligned("-i " + originals.stack(row).name(originals.position(row)) + " -r " +
                                         applied.name(row) + " -o out.xmd --mirror --poses 2d --oAligned moved.mrcs");
        const Pose expected = io::read_view(originals.table(), row).pose;
        const Pose found = io::read_view(result, 0).pose;
        SCOPED_TRACE(row);
        EXPECT_EQ(found.flip, expected.flip);
        EXPECT_NEAR(found.psi_degrees, expected.psi_degrees, 0.5);
        EXPECT_NEAR(found.shift_x, expected.shift_x, 0.1);
        EXPECT_NEAR(found.shift_y, expected.shift_y, 0.1);
        EXPECT_GT(pearson(read_images("moved.mrcs"), read_images(applied, row, 1)), 0.995);
    }
}

TEST_P(AlignOutsideData, RealParticlesMostlyGetRelionsClassAndAngle) {
    const std::string betagal = outside_data("betagal/");
    const io::Table ours =
        aligned("-i " + betagal + "particles.star -r " + betagal + "classes.mrcs -o out.star", "particles@out.star");
    const io::Table theirs = io::read_table("particles@" + betagal + "relion_answer.star");
    std::map<std::string, std::pair<double, double>> answers;
    for (size_t row = 0; row < theirs.size(); ++row)
        answers[std::string(theirs.text(row, *theirs.find("rlnImageName")))] = {
            theirs.number(row, *theirs.find("rlnClassNumber")), theirs.number(row, *theirs.find("rlnAnglePsi"))};
    const auto names = texts(ours, "rlnImageName");
    const auto classes = numbers(ours, "rlnClassNumber");
    const auto angles = numbers(ours, "rlnAnglePsi");
    size_t agreeing = 0;
    for (size_t row = 0; row < ours.size(); ++row) {
        const auto [number, psi] = answers.at(names[row]);
        agreeing += classes[row] == number && std::abs(std::remainder(angles[row] - psi, 360)) < 10 ? 1 : 0;
    }
    EXPECT_GE(agreeing, 920 * 60 / 100U);
}

}  // namespace
}  // namespace corral::testing
