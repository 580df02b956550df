#include <csignal>
#include <filesystem>
#include <thread>

#include "tests/programs/align_program.h"

namespace corral::testing {
namespace {

class AlignOutputs : public AlignProgram {
protected:
    double likeness_to_reference(const std::vector<float>& images, size_t image, size_t reference) const {
        const size_t pixels = data->references.shape().pixels();
        return pearson({&images.at(image * pixels), pixels}, {data->references.view().image(reference), pixels});
    }
};
ON_BOTH_BACKENDS(AlignOutputs);

TEST_P(AlignOutputs, AveragesAndAlignedImagesLookLikeTheirReferences) {
    simulate({.shape = {32, 32}, .particles = 40, .references = 6, .snr = 4, .mirrors = true});
    const io::Table result =
        aligned(std::string(usual_files) + "--mirror --oUpdatedRefs means.hdf --oAligned moved.stk");
    expect_true_poses(result);
    EXPECT_THAT(numbers(result, "flip"), ::testing::IsSupersetOf({0, 1}));

    const std::vector<float> moved = read_images("moved.stk");
    for (size_t i = 0; i < 40; ++i) {
        const double likeness = likeness_to_reference(moved, i, data->nearest_reference[i]);
        EXPECT_GT(likeness, 0.9) << i;
        EXPECT_NEAR(numbers(result, "maxCC")[i], likeness, 0.01) << i;
    }
    EXPECT_EQ(texts(io::read_table("means.xmd"), "image").at(0), "000001@./means.hdf");
    const std::vector<float> means = read_images("means.xmd");
    for (size_t i = 0; i < 6; ++i) EXPECT_GT(likeness_to_reference(means, i, i), 0.95) << i;
}

TEST_P(AlignOutputs, PosesInThe2dConventionAreTheSameMatches) {
    simulate({.shape = {32, 32}, .particles = 16, .references = 6, .snr = 2, .mirrors = true});
    const io::Table result = aligned(std::string(usual_files) + "--mirror --poses 2d");
    for (size_t i = 0; i < 16; ++i) {
        const Pose expected = to_2d_convention(data->truth[i].pose);
        const Pose found = io::read_view(result, i).pose;
        EXPECT_EQ(found.flip, expected.flip);
        EXPECT_NEAR(std::remainder(found.psi_degrees - expected.psi_degrees, 360), 0, 5);
        EXPECT_NEAR(std::hypot(found.shift_x - expected.shift_x, found.shift_y - expected.shift_y), 0, 0.5);
    }
}

TEST_P(AlignOutputs, TheReportIsSelfContainedAndNamesStayText) {
    using ::testing::HasSubstr;
    const std::string name = "<b onload=\"x\">&.mrcs";
    std::fill_n(data->particles.view().data, data->particles.shape().pixels(), 0.0F);
    write_images(name, data->particles.view());
    aligned("-i '" + name + "' -r gallery.xmd -o out.xmd --report report.html");

    const std::string page = read_file("report.html");
    for (const char* part : {"Angular coverage", "by correlation", "length of shift", "transfer", "noise power",
                             "Warning: these particles are constant", "&#60;b onload=&#34;x&#34;&#62;&#38;.mrcs",
                             "src=\"data:image/png;base64,iVBORw0KGgo"})
        EXPECT_THAT(page, HasSubstr(part));
    for (const char* part : {"<b ", "<script", "href=", "http:", "https:", "\"nan", "\"inf", " nan", "-nan"})
        EXPECT_EQ(page.find(part), std::string::npos) << part;
    const size_t reference = data->nearest_reference[1];
    const auto count = std::count(data->nearest_reference.begin() + 1, data->nearest_reference.end(), reference);
    EXPECT_THAT(page, HasSubstr("ref " + std::to_string(reference + 1) + ": " + std::to_string(count) + " particle"));
}

TEST_P(AlignOutputs, NamesAreBelowTheFolderUnlessTheyAreAbsolute) {
    const std::string inputs = "-i particles.xmd -r gallery.xmd --odir 'new/sub folder' ";
    EXPECT_EQ(aligned(inputs + "-o best@out.xmd", "new/sub folder/out.xmd").name(), "best");
    EXPECT_EQ(aligned(inputs + "-o " + folder.path() + "/here.xmd --oUpdatedRefs means", "here.xmd").name(), "noname");
    EXPECT_EQ(io::ImageSet("new/sub folder/means.xmd").name(0), "000001@new/sub folder/means.stk");
}

TEST_P(AlignOutputs, InputsAreNeverReplaced) {
    std::filesystem::create_symlink("gallery.xmd", "link.xmd");
    expect_refusal("-i particles.xmd -r gallery.xmd -o particles.xmd", "would replace the input particles.xmd");
    expect_refusal("-i particles.xmd -r gallery.xmd -o link.xmd", "would replace the input gallery.xmd");
    expect_refusal(std::string(usual_files) + "--oUpdatedRefs gallery", "would replace the input gallery.xmd");
    expect_refusal(std::string(usual_files) + "--oAligned particles.mrcs", "would replace the input particles.mrcs");
}

TEST_P(AlignOutputs, ImpossibleOutputsAreRefused) {
    const std::string inputs = "-i particles.xmd -r gallery.xmd ";
    expect_refusal(inputs + "-o absent/out.xmd", "absent/out.xmd: cannot write");
    expect_refusal(inputs + "-o out.xmd --odir gallery.xmd/below", "cannot make this folder");
    expect_refusal(inputs + "-o out.mrcs", "this output is a table");
    expect_refusal(inputs + "-o out.xmd --oAligned moved.txt", "this output is a stack");
    expect_refusal(inputs + "-o out.xmd --oUpdatedRefs out", "two outputs have this name");
    expect_refusal(inputs + "-o out.star --poses 2d", "cannot hold poses in the 2D convention");
    expect_refusal("-i particles.xmd -r gallery.mrcs -o out.star --mirror", "cannot hold mirrored matches");
    write_file("twice.xmd", "data_\nloop_\n_image\n_ref\n1@gallery.mrcs 4\n2@gallery.mrcs 4\n");
    expect_refusal("-i particles.xmd -r twice.xmd -o out.xmd --oUpdatedRefs means", "two references have ref 4");
}

TEST_P(AlignOutputs, AFullDiskLeavesTheOldResults) {
    write_file("out.xmd", "an earlier result");
    expect_refusal(usual_files, "out.xmd: cannot write", {.most_file_bytes = 1000});
    for (const std::string stack : {"moved.mrcs", "moved.stk", "moved.hdf"})
        expect_refusal(usual_files + ("--oAligned " + stack), stack + ": cannot write", {.most_file_bytes = 20'000});
}

TEST_P(AlignOutputs, ARunThatIsKilledLeavesNothing) {
    std::string rows = "data_\nloop_\n_image\n";
    for (size_t i = 0; i < 300'000; ++i) rows += "1@particles.mrcs\n";
    write_file("particles.xmd", rows);
    const std::vector<std::string> before = folder.files();

    const Process process(words_of(program() + usual_files + "--oUpdatedRefs means"));
    for (int tries = 0; tries < 10'000 && process.output().find("References:") == std::string::npos; ++tries)
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
    process.kill();
    EXPECT_EQ(process.wait().status, 128 + SIGKILL);
    EXPECT_EQ(folder.files(), before);
}

}  // namespace
}  // namespace corral::testing
