#include <gmock/gmock.h>

#include <limits>

#include "io/image_set.h"
#include "tests/convolution/truth.h"
#include "tests/support/backend_test.h"
#include "tests/support/files.h"
#include "tests/support/process.h"

namespace corral {
namespace {

using namespace corral::testing;
using convolution::Anchor;
using convolution::Border;
using ::testing::HasSubstr;

class ConvolveProgram : public BackendTest {
protected:
    ConvolveProgram() {
        write_images("in.mrcs", images.view(), 1.5);
        write_images("kernel.mrc", kernel.view());
    }

    static Finished convolve(const std::string& flags, const Surroundings& surroundings = {}) {
        return run_program("xmipp_convolve --backend " + GetParam() + " " + flags, surroundings);
    }

    void expect_result(const std::string& output, const std::string& flags, const convolution::Options& options) const {
        const Finished finished = convolve("-i in.mrcs --kernel kernel.mrc -o " + output + " " + flags);
        ASSERT_EQ(finished.status, 0) << finished;
        const std::vector<float> result = read_images(output);
        ASSERT_EQ(result.size(), images.pixels.size()) << output;
        EXPECT_LT(relative_error(result, true_convolution(images, kernel, options, 7), 7), error_limit)
            << output << flags;
    }

    void expect_refusal(const std::string& flags, const std::string& cause,
                        const Surroundings& surroundings = {}) const {
        const std::vector<std::string> before = folder.files();
        const Finished finished = convolve(flags, surroundings);
        EXPECT_EQ(finished.status, 1) << finished;
        EXPECT_THAT(finished.err, HasSubstr(cause));
        EXPECT_EQ(folder.files(), before) << flags;
    }

    ScratchFolder folder;
    Pictures images = random_pictures({210, 171}, 2, 1);
    Pictures kernel = random_pictures({6, 7}, 1, 2);
};
ON_BOTH_BACKENDS(ConvolveProgram);

TEST_P(ConvolveProgram, FollowsItsFlags) {
    expect_result("out.mrcs", "", {});
    EXPECT_EQ(io::ImageSet("out.mrcs").stack(0).pixel_angstrom(), 1.5);
    expect_result("out.mrcs", "--border zero --anchor 5 0 --method fft", {Border::zero, Anchor{5, 0}});
    expect_result("out.mrcs", "--border mirror --correlate --method direct",
                  {.border = Border::mirror, .correlate = true});
    expect_result("out.mrcs", "--border wrap", {Border::wrap});
}

TEST_P(ConvolveProgram, ShowsItsMethodAndProgress) {
    const Finished finished = convolve("-i in.mrcs --kernel kernel.mrc -o out.stk --method fft --memory 1");
    EXPECT_THAT(finished.out,
                ::testing::AllOf(HasSubstr("FFT"), HasSubstr("in bands of"), HasSubstr("342 of 342 rows")));
}

TEST_P(ConvolveProgram, WritesEveryFormatInBands) {
    for (const char* output : {"out.mrcs", "out.stk", "out.hdf", "out.tif"}) expect_result(output, "--memory 1", {});
}

TEST_P(ConvolveProgram, ReadsTiffInBandsAndTables) {
    write_images("one.spi", Pictures{{1, 1}, {1}}.view());
    ASSERT_EQ(convolve("-i in.mrcs --kernel one.spi -o in.tif").status, 0);
    write_file("second.xmd", "data_\nloop_\n_image\n2@in.tif\n");
    ASSERT_EQ(convolve("-i second.xmd --kernel kernel.mrc -o out.mrc --border mirror --memory 1").status, 0);
    const Pictures second{images.shape, {images.view().image(1), images.view().image(2)}};
    EXPECT_LT(relative_error(read_images("out.mrc"), true_convolution(second, kernel, {Border::mirror})), error_limit);
}

TEST_P(ConvolveProgram, RoundsIntoPngOfEitherDepth) {
    write_images("small.mrc", Pictures{{3, 1}, {0.4F, 99.6F, 255}}.view());
    write_images("one.mrc", Pictures{{1, 1}, {1}}.view());
    write_images("scale.mrc", Pictures{{1, 1}, {257}}.view());
    EXPECT_THAT(convolve("-i small.mrc --kernel one.mrc -o 8.png").err, HasSubstr("rounded"));
    EXPECT_THAT(read_images("8.png"), ::testing::ElementsAre(0, 100, 255));
    ASSERT_EQ(convolve("-i 8.png --kernel scale.mrc -o 16.png").status, 0);
    EXPECT_THAT(read_images("16.png"), ::testing::ElementsAre(0, 25700, 65535));
    expect_refusal("-i 16.png --kernel scale.mrc -o more.png", "more.png: PNG holds values from 0 to 65535");
}

TEST_P(ConvolveProgram, RefusesANanAndKeepsTheOldOutput) {
    images.at(200, 160, 1) = kernel.at(1, 2) = std::numeric_limits<float>::quiet_NaN();
    write_images("nan.mrcs", images.view());
    write_images("nan_kernel.mrc", kernel.view());
    write_file("out.mrcs", "old");
    for (const std::string flags : {"--method direct", "--method fft", "--memory 1"})
        expect_refusal("-i nan.mrcs --kernel kernel.mrc -o out.mrcs " + flags,
                       "2@nan.mrcs: the pixel at x = 200, y = 160");
    expect_refusal("-i in.mrcs --kernel nan_kernel.mrc -o out.mrcs", "nan_kernel.mrc: the pixel at x = 1, y = 2");
    EXPECT_EQ(read_file("out.mrcs"), "old");
}

TEST_P(ConvolveProgram, RefusesWrongArguments) {
    expect_refusal("-i in.mrcs --kernel in.mrcs -o out.mrcs", "in.mrcs: holds 2 images, but a kernel is one");
    expect_refusal("-i in.mrcs --kernel absent.mrc -o out.mrcs", "absent.mrc");
    const std::string inputs = "-i in.mrcs --kernel kernel.mrc ";
    expect_refusal(inputs + "-o in.mrcs", "would replace the input");
    expect_refusal(inputs + "-o kernel.mrc", "would replace the input");
    expect_refusal(inputs + "-o out.txt", "end its name in");
    expect_refusal(inputs + "-o out.png", "PNG holds one image");
    expect_refusal(inputs + "-o out.mrcs --anchor 6 0", "outside the kernel of 6 x 7");
    expect_refusal(inputs + "-o out.mrcs --anchor 2.5 3", "whole pixels");
    expect_refusal(inputs + "-o out.mrcs --border reflect", "mirror");
}

TEST_P(ConvolveProgram, LeavesNothingOnAFullDisk) {
    for (const std::string output : {"out.mrcs", "out.tif"})
        expect_refusal("-i in.mrcs --kernel kernel.mrc -o " + output, output + ": cannot write",
                       {.most_file_bytes = 200'000});
}

}  // namespace
}  // namespace corral
