#include "convolution/stack_convolver.h"

#include <gmock/gmock.h>

#include <limits>

#include "core/error.h"
#include "core/images_in_memory.h"
#include "tests/convolution/truth.h"
#include "tests/support/backend_test.h"
#include "tests/support/files.h"

namespace corral::convolution {
namespace {

using namespace corral::testing;

class StackConvolution : public BackendTest {
protected:
    struct Outcome {
        std::vector<float> pixels;
        size_t pieces = 0;
    };

    Outcome streamed(const Pictures& images, const Pictures& kernel, const Options& options,
                     size_t memory_bytes) const {
        const ImagesInMemory source(images.view());
        Outcome outcome;
        StackConvolver(backend(), source, Taps(kernel.view(), images.shape, options), options.method, memory_bytes)
            .run([&](ImagesView<const float> piece) {
                outcome.pixels.insert(outcome.pixels.end(), piece.data, piece.data + piece.size());
                ++outcome.pieces;
            });
        return outcome;
    }

    static constexpr size_t plenty = size_t{1} << 30;
    static constexpr size_t little = 150'000;
};
ON_BOTH_BACKENDS(StackConvolution);

TEST_P(StackConvolution, GivesTheSameInBandsAsWhole) {
    const Pictures images = random_pictures({80, 101}, 2, 1);
    const Pictures kernel = random_pictures({9, 22}, 1, 2);
    for (const Border border : all_borders)
        for (const Anchor anchor : {Anchor{4, 11}, {0, 0}, {8, 21}})
            for (const Method method : {Method::direct, Method::fft}) {
                const Options options{.border = border, .anchor = anchor, .method = method};
                const Outcome whole = streamed(images, kernel, options, plenty);
                const Outcome bands = streamed(images, kernel, options, little);
                EXPECT_EQ(whole.pieces, 1);
                EXPECT_GT(bands.pieces, 10);
                ASSERT_EQ(bands.pixels.size(), images.pixels.size());
                const std::vector<double> truth = true_convolution(images, kernel, options, 3);
                EXPECT_LT(relative_error(whole.pixels, truth, 3), error_limit);
                EXPECT_LT(relative_error(bands.pixels, truth, 3), error_limit);
            }
}

TEST_P(StackConvolution, TakesAStackInBatchesWithAShortLastOne) {
    const Pictures images = random_pictures({20, 20}, 23, 3);
    const Pictures kernel = random_pictures({5, 5}, 1, 4);
    const Outcome outcome = streamed(images, kernel, {}, little);
    EXPECT_EQ(outcome.pieces, 5);
    EXPECT_EQ(outcome.pixels, convolved(backend(), images, kernel));
}

TEST_P(StackConvolution, NamesANanInAnyPiece) {
    const Pictures kernel = random_pictures({5, 9}, 1, 5);
    for (const size_t memory : {little, 4 * little, plenty})
        for (const Border border : all_borders) {
            Pictures images = random_pictures({80, 101}, 3, 6);
            images.at(7, 99, 2) = std::numeric_limits<float>::quiet_NaN();
            EXPECT_EQ(refusal([&] { streamed(images, kernel, {.border = border}, memory); }),
                      "image 3: the pixel at x = 7, y = 99 (counted from 0) is NaN");
        }
}

TEST_P(StackConvolution, SaysHowMuchMemoryItNeeds) {
    EXPECT_THAT(
        [&] {
            streamed(random_pictures({300, 300}, 1, 7), random_pictures({100, 100}, 1, 8), {}, little);
        },
        ::testing::ThrowsMessage<OutOfDeviceMemory>(::testing::HasSubstr("needs 2 MiB")));
}

}  // namespace
}  // namespace corral::convolution
