#include <algorithm>

#include "tests/programs/align_program.h"

namespace corral::testing {
namespace {
using ::testing::Each;

class CorrelationProgram : public AlignProgram {
protected:
    std::string program() const override {
        return GetParam() == "cuda" ? "xmipp_cuda_correlation " : "xmipp_correlation --backend cpu ";
    }

    const std::string files = "-i_ref gallery.xmd -i_exp particles.xmd -o out.xmd ";
    const std::vector<std::string> methods{"--method exhaustive ", "--method iterative "};
};
ON_BOTH_BACKENDS(CorrelationProgram);

TEST_P(CorrelationProgram, FindsMirroredPosesWithEitherMethod) {
    simulate(
        {.shape = {48, 48}, .particles = 20, .references = 6, .snr = 2, .max_shift_fraction = 0.06, .mirrors = true});
    for (const std::string& method : methods) {
        const io::Table result = aligned(files + method + "--keep_best 1 --maxShift 8.000000 --sizePad 100");
        ASSERT_EQ(result.size(), 20);
        size_t correct = 0;
        for (size_t i = 0; i < result.size(); ++i)
            correct += data->is_correct(i, io::read_view(result, i), 6, 1.2) ? 1 : 0;
        EXPECT_GE(correct, 18) << method;
    }
}

TEST_P(CorrelationProgram, TheReportCountsEachImagesBestMatch) {
    const size_t reference = data->nearest_reference[0];
    const std::string caption = "ref " + std::to_string(reference + 1) + ": " +
                                std::to_string(std::ranges::count(data->nearest_reference, reference)) + " particle";
    aligned(files + "--keep_best 5 --report report.html");
    EXPECT_NE(read_file("report.html").find(caption), std::string::npos) << caption;
}

TEST_P(CorrelationProgram, RowsFollowTheSelectionFlags) {
    const std::vector<std::pair<std::string, size_t>> cases{{"", 2},
                                                            {"--keep_best 3", 3},
                                                            {"--significance", 5},
                                                            {"--significance 0.001 --keep_best 4", 1},
                                                            {"--simplifiedMd --significance 0.5", 1},
                                                            {"--simplifiedMd false", 2},
                                                            {"--keep_best 100", 24}};
    for (const auto& [flags, rows] : cases) EXPECT_EQ(aligned(files + flags).size(), 16 * rows) << flags;
    expect_refusal(files + "--significance 2", "at most 1");
    expect_refusal(files + "--keep_best 0", "--keep_best");
    expect_refusal(files + "--classify ''", "needs a name");
    expect_refusal(files + "--method quick", "iterative");
}

TEST_P(CorrelationProgram, ListsEveryCandidateByReferenceWithinTheLongestShift) {
    simulate({.shape = {32, 32}, .particles = 4, .references = 3, .snr = 2, .max_shift_fraction = 0.15});
    write_file("gallery.xmd",
               "# XMIPP_STAR_1 *\ndata_noname\nloop_\n_image\n_ref\n_itemId\n1@gallery.mrcs 1 70\n2@gallery.mrcs 1 "
               "50\n3@gallery.mrcs 1 60\n");
    for (const std::string& method : methods) {
        const io::Table result = aligned(files + method + "--significance 1 --maxShift 1.5");
        ASSERT_EQ(result.size(), 24);
        for (size_t row = 0; row < result.size(); ++row) {
            const Pose pose = io::read_view(result, row).pose;
            EXPECT_EQ(numbers(result, "ref")[row], (std::vector{70, 50, 60}[row / 2 % 3]));
            EXPECT_EQ(pose.flip, row % 2 == 1);
            EXPECT_LE(std::hypot(pose.shift_x, pose.shift_y), 1.51);
        }
    }
}

TEST_P(CorrelationProgram, WeightsRankEachPairAmongItsImagesAndItsReferences) {
    const io::Table result = aligned(files + "--method iterative --significance 1");
    const std::vector<double> refs = numbers(result, "ref");
    const std::vector<double> weights = numbers(result, "weight");
    std::vector<double> scores = numbers(result, "logLikelihood");
    for (double& score : scores) score = std::sqrt(score);
    const auto factor = [&](size_t row, const auto& is_rival) {
        double best = 0, above = 0, rivals = 0;
        for (size_t other = 0; other < scores.size(); ++other) {
            if (!is_rival(other)) continue;
            best = std::max(best, scores[other]);
            above += scores[other] > scores[row] ? 1 : 0;
            rivals += 1;
        }
        return (1 - above / rivals) * scores[row] / best;
    };
    double total_error = 0;
    for (size_t row = 0; row < scores.size(); ++row) {
        const double expected = factor(row, [&](size_t other) { return other / 24 == row / 24; }) *
                                factor(row, [&](size_t other) { return refs[other] == refs[row]; });
        // Ranks among a reference's scores come from a histogram, which cannot tell near ties apart.
        EXPECT_NEAR(weights[row], expected, 2.0 / 32);
        total_error += std::abs(weights[row] - expected);
    }
    EXPECT_LT(total_error / static_cast<double>(scores.size()), 0.002);
}

TEST_P(CorrelationProgram, TheCorrelationLeavesOutTheCorners) {
    simulate({.shape = {32, 32}, .particles = 1, .references = 1});
    std::vector<float> image = read_images("gallery.mrcs");
    image[33] = 3 * std::ranges::max(image);
    write_images("particles.mrcs", {image.data(), {32, 32}});
    for (const std::string& method : methods)
        EXPECT_GT(numbers(aligned(files + method + "--keep_best 1"), "maxCC").front(), 0.999) << method;
}

TEST_P(CorrelationProgram, ClassifyWritesMaskedAveragesAndSortedMembers) {
    simulate({.shape = {32, 32}, .particles = 6, .references = 2, .snr = 20});
    write_file("particles.xmd",
               "# XMIPP_STAR_1 "
               "*\ndata_noname\nloop_\n_image\n6@particles.mrcs\n5@particles.mrcs\n4@particles.mrcs\n3@particles."
               "mrcs\n2@particles.mrcs\n1@particles.mrcs\n");
    aligned(files + "--odir made --simplifiedMd --classify", "made/out.xmd");
    const std::vector<float> averages = read_images("made/output_classes.stk");
    const std::vector<float> gallery = read_images("gallery.mrcs");
    ASSERT_EQ(averages.size(), gallery.size());
    EXPECT_GT(pearson(averages, gallery), 0.9);
    EXPECT_THAT(std::span(averages).first(32), Each(0));
    size_t members = 0;
    for (const std::string block : {"class000001_images", "class000002_images"}) {
        const std::vector<std::string> names = texts(io::read_table(block + "@made/output_classes.xmd"), "image");
        EXPECT_TRUE(std::ranges::is_sorted(names));
        members += names.size();
    }
    EXPECT_EQ(members, 6);
}

using MethodFlag = AlignProgram;
ON_BOTH_BACKENDS(MethodFlag);

TEST_P(MethodFlag, IterativeGivesWholeDegrees) {
    const std::vector<double> angles =
        numbers(aligned(std::string(usual_files) + "--method iterative --report page.html"), "anglePsi");
    ASSERT_EQ(angles.size(), 16);
    for (const double psi : angles) EXPECT_NEAR(psi, std::round(psi), 1e-3);
    expect_refusal(std::string(usual_files) + "--method iterative --maxResolution 20", "exhaustive");
}

}  // namespace
}  // namespace corral::testing
