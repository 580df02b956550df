// The command lines of Scipion's Xmipp protocols, and what each protocol then reads.
#include <fmt/core.h>

#include <set>

#include "io/image_name.h"
#include "tests/programs/align_program.h"

namespace corral::testing {
namespace {

using ::testing::AllOf;
using ::testing::Each;
using ::testing::Ge;
using ::testing::Gt;
using ::testing::Le;

class XmippProtocol : public AlignProgram {
protected:
    void SetUp() override {
        AlignProgram::SetUp();
        if (!IsSkipped()) write_project();
    }

    /// As the protocols do: the particles in a block, and a gallery in Spider's format whose `ref` counts from 0.
    void write_project() const {
        std::string rows;
        for (size_t i = 0; i < data->particles.size(); ++i)
            rows += fmt::format("{} {} {} 77 1\n", io::image_name(i, "particles.mrcs"), 100 + i, 200 + i);
        const std::string labels = "loop_\n _image\n _itemId\n _particleId\n _ref2\n _enabled\n";
        write_file("Runs/extra/images.xmd", "# XMIPP_STAR_1 * \ndata_ctfGroup000001\n" + labels + rows +
                                                "data_ctfGroup000002\n" + labels + rows.substr(0, rows.find('\n') + 1));
        rows.clear();
        for (size_t i = 0; i < data->references.size(); ++i)
            rows += fmt::format("0 {} {} {} {}\n", data->directions[i].rot_degrees, data->directions[i].tilt_degrees,
                                io::image_name(i, "Runs/extra/gallery.stk"), i);
        write_file(
            "Runs/extra/gallery.doc",
            "# XMIPP_STAR_1 * \ndata_noname\nloop_\n _anglePsi\n _angleRot\n _angleTilt\n _image\n _ref\n" + rows);
        write_images("Runs/extra/gallery.stk", data->references.view());
    }

    io::Table call(const std::string& flags, const std::string& output = "Runs/extra/angles.xmd") const {
        return aligned("-i Runs/extra/images.xmd -r Runs/extra/gallery.doc " + flags, output);
    }

    /// Groups of `n` rows with one imageIndex and distinct references, best first.
    void expect_groups(const io::Table& result, size_t n) const {
        expect_true_poses(result, n);
        const auto indices = numbers(result, "imageIndex");
        const auto references = numbers(result, "ref");
        const auto scores = numbers(result, "logLikelihood");
        const auto correlations = numbers(result, "maxCC");
        for (size_t first = 0; first < result.size(); first += n) {
            EXPECT_THAT(std::vector(&indices[first], &indices[first] + n), Each(first / n));
            EXPECT_EQ(std::set(&references[first], &references[first] + n).size(), n);
            EXPECT_TRUE(std::is_sorted(&scores[first], &scores[first] + n, std::greater<>()));
            EXPECT_GT(correlations[first], correlations[first + n - 1]);
        }
        EXPECT_THAT(numbers(result, "flip"), Each(0));
        EXPECT_THAT(numbers(result, "anglePsi"), Each(AllOf(Ge(-180), Le(180))));
        EXPECT_THAT(numbers(result, "weight"), Each(AllOf(Ge(0), Le(1))));
        EXPECT_EQ(numbers(result, "weight"), numbers(result, "weightSignificant"));
    }

    /// Every class has its block, and together they hold each particle once.
    static void expect_classes(const std::string& path, const io::Table& result, size_t count) {
        const io::Table classes = io::read_table("classes@" + path);
        ASSERT_EQ(io::ImageSet(path).size(), count);
        std::multiset<std::pair<double, double>> members;
        for (size_t i = 0; i < count; ++i) {
            const double reference = numbers(classes, "ref")[i];
            const io::Table block = io::read_table(fmt::format("class{:06.0f}_images@{}", reference, path));
            EXPECT_EQ(block.size(), numbers(classes, "classCount")[i]);
            EXPECT_EQ(block.labels(), result.labels());
            for (const double item : numbers(block, "itemId")) members.emplace(item, reference);
        }
        ASSERT_EQ(members.size(), result.size());
        for (size_t row = 0; row < result.size(); ++row)
            EXPECT_EQ(members.count({numbers(result, "itemId")[row], numbers(result, "ref")[row]}), 1U);
    }
};
ON_BOTH_BACKENDS(XmippProtocol);

TEST_P(XmippProtocol, ReconstructSignificantGetsHundredsOfRowsOrNone) {
    simulate({.shape = {32, 32}, .particles = 6, .references = 250, .snr = 20});
    write_project();
    expect_groups(call("-o Runs/extra/angles.xmd --keepBestN 200.000000 --dev 0"), 200);
    const io::Table empty = call("-o Runs/extra/angles.xmd --keepBestN 0.000000 --dev 0");
    EXPECT_EQ(empty.size(), 0U);
    EXPECT_TRUE(empty.find("weight"));
}

TEST_P(XmippProtocol, HighresJoinsItsCtfGroupsOnTheImageName) {
    for (const std::string group : {"ctfGroup000001@Runs/extra/images.xmd", "ctfGroup000002@Runs/extra/images.xmd"}) {
        const io::Table result =
            aligned("-i " + group + " -r Runs/extra/gallery.doc -o out.xmd --keepBestN 1.000000 --dev 0,0");
        for (const char* label : {"image", "particleId"})
            EXPECT_EQ(texts(result, label), texts(io::read_table(group), label));
        EXPECT_TRUE(data->is_correct(0, io::read_view(result, 0), 5, 0.5));
    }
}

TEST_P(XmippProtocol, SwarmAndHeterogeneousReadCorrelationsAndWeights) {
    const io::Table result = call("-o Runs/extra/angles.xmd --keepBestN 1 --dev 0");
    expect_true_poses(result);
    EXPECT_THAT(numbers(result, "maxCC"), Each(AllOf(Gt(0.8), Le(1))));
    EXPECT_THAT(numbers(result, "weight"), Each(Gt(0.5)));
}

TEST_P(XmippProtocol, AlignabilityGroupsRowsByImageIndex) {
    expect_groups(call("-o Runs/extra/angles.xmd --keepBestN 6.000000 --dev 0"), 6);
}

TEST_P(XmippProtocol, ValidateNontiltWritesIntoItsFolder) {
    expect_groups(call("-o angles_iter001_00.xmd --keepBestN 10.000000 --odir Runs/tmp --dev 0",
                       "Runs/tmp/angles_iter001_00.xmd"),
                  10);
}

TEST_P(XmippProtocol, GreyLevelsReadsImagesAndPoses) {
    expect_true_poses(
        call("-o images_iter001_00.xmd --odir Runs/tmp --keepBestN 1 --dev 0", "Runs/tmp/images_iter001_00.xmd"));
}

TEST_P(XmippProtocol, SolidAnglesAndDeepAlignKeepTheirColumns) {
    const io::Table result = call("-o Runs/extra/angles.xmd --dev 0");
    EXPECT_THAT(numbers(result, "ref2"), Each(77));
    EXPECT_EQ(numbers(result, "itemId").back(), 115);
    EXPECT_EQ(numbers(result, "ref"),
              std::vector<double>(data->nearest_reference.begin(), data->nearest_reference.end()));
}

TEST_P(XmippProtocol, SplitVolumeStartsFromTwoIdenticalClasses) {
    simulate({.shape = {32, 32}, .particles = 100, .references = 12, .snr = 2});
    write_project();
    std::string references = "start.xmd";
    write_file(references, "data_\nloop_\n_image\n_ref\n1@gallery.mrcs 1\n1@gallery.mrcs 2\n");
    for (const std::string level : {"level_00", "level_01"}) {
        const io::Table result =
            aligned(fmt::format("-i Runs/extra/images.xmd -r {} -o images.xmd --odir {} --keepBestN 1 "
                                "--oUpdatedRefs class_classes --dev 0",
                                references, level),
                    level + "/images.xmd");
        references = level + "/class_classes.xmd";
        expect_classes(references, result, 2);
        EXPECT_THAT(numbers(io::read_table(references), "classCount"), Each(Ge(level == "level_00" ? 35 : 1)));
    }
}

TEST_P(XmippProtocol, GpuCorrReadsEveryClassEmptyOnesToo) {
    const io::Table result = call("-o Runs/extra/angles.xmd --keepBestN 1 --oUpdatedRefs Runs/extra/level1 --dev 0");
    expect_classes("Runs/extra/level1.xmd", result, 12);
    EXPECT_THAT(numbers(io::read_table("Runs/extra/level1.xmd"), "classCount"), ::testing::Contains(0));
}

}  // namespace
}  // namespace corral::testing
