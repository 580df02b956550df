#include <gmock/gmock.h>
#include <hwy/targets.h>
#include <malloc.h>

#include <limits>
#include <random>

#include "convolution/non_finite.h"
#include "convolution/workspace.h"
#include "tests/convolution/truth.h"
#include "tests/support/backend_test.h"
#include "tests/support/files.h"

namespace corral::convolution {
namespace {

using namespace corral::testing;
using corral::to_string;
using ::testing::HasSubstr;
using Kind = Algorithm::Kind;

class Convolution : public BackendTest {
protected:
    /// One algorithm of each kind.
    std::vector<Algorithm> kinds_for(const Taps& taps, Shape image) const {
        const Costs costs = backend().convolution_kernels()->costs(taps.shape);
        std::vector<Algorithm> all = algorithms_for(image, taps.shape, costs);
        const auto order = [&](const Algorithm& a) {
            return std::pair(a.kind, predicted_time(a, image, taps.shape, costs));
        };
        std::sort(all.begin(), all.end(), [&](auto a, auto b) { return order(a) < order(b); });
        all.erase(std::unique(all.begin(), all.end(), [](auto a, auto b) { return a.kind == b.kind; }), all.end());
        return all;
    }

    std::vector<float> convolved_by(const Algorithm& algorithm, const Pictures& images, const Taps& taps) const {
        Convolver convolver(backend(), taps, images.shape, algorithm);
        return applied(backend(), convolver, images);
    }

    double bytes_in_use() const {
        const auto heap = mallinfo2();
        return static_cast<double>(heap.uordblks + heap.hblkhd) - static_cast<double>(backend().free_bytes());
    }

    std::vector<float> convolved_in(Workspace& workspace, const Pictures& images, const Pictures& kernel,
                                    const Options& options) const {
        const Buffer<float> input(backend(), images.pixels);
        const Buffer<float> output(backend(), input.size());
        const size_t count = images.view().count;
        workspace.convolve({input.data(), images.shape, count}, kernel.view(), {output.data(), images.shape, count},
                           options);
        return output.download();
    }

    void expect_true(const Pictures& images, const Pictures& kernel, const Options& options, size_t stride = 1) const {
        const std::vector<double> truth = true_convolution(images, kernel, options, stride);
        const Taps taps(kernel.view(), images.shape, options);
        for (const Algorithm& algorithm : kinds_for(taps, images.shape))
            EXPECT_LT(relative_error(convolved_by(algorithm, images, taps), truth, stride), error_limit)
                << to_string(algorithm) << ": " << to_string(images.shape) << " by " << to_string(kernel.shape)
                << ", border " << static_cast<int>(options.border);
    }
};
ON_BOTH_BACKENDS(Convolution);

TEST_P(Convolution, MatchesAnExampleWorkedByHand) {
    const Pictures row{{4, 1}, {1, 2, 4, 8}};
    const Pictures kernel{{3, 1}, {1, 10, 100}};
    const auto expect = [&](Options options, const std::vector<float>& expected) {
        options.method = Method::direct;
        EXPECT_EQ(convolved(backend(), row, kernel, options), expected);
        options.method = Method::fft;
        EXPECT_THAT(convolved(backend(), row, kernel, options),
                    ::testing::Pointwise(::testing::FloatNear(1e-3), expected));
    };
    expect({}, {112, 124, 248, 488});
    expect({.border = Border::zero}, {12, 124, 248, 480});
    expect({.border = Border::mirror}, {212, 124, 248, 484});
    expect({.border = Border::wrap}, {812, 124, 248, 481});
    expect({.anchor = Anchor{0, 0}}, {111, 112, 124, 248});
    expect({.correlate = true}, {211, 421, 842, 884});
}

TEST_P(Convolution, SolvesTheProblemOfNvidiasSample) {
    expect_true(random_pictures({2000, 2000}, 1, 1, 0, 16), random_pictures({6, 7}, 1, 2, 0, 16),
                {.anchor = Anchor{4, 3}}, 37);
}

TEST_P(Convolution, TakesKernelsFromOnePixelToLargerThanTheImage) {
    const Pictures images = random_pictures({45, 31}, 2, 3);
    for (const Shape shape : {Shape{1, 1}, {2, 1}, {1, 40}, {5, 5}, {8, 9}, {12, 3}, {17, 17}, {45, 31}, {100, 133}})
        for (const Border border : all_borders)
            expect_true(images, random_pictures(shape, 1, 4), {.border = border}, shape.pixels() > 1000 ? 7 : 1);
}

TEST_P(Convolution, TakesLinesAndSinglePixels) {
    for (const Shape shape : {Shape{1, 1}, {2, 2}, {1, 300}, {1500, 1}})
        for (const Border border : all_borders)
            expect_true(random_pictures(shape, 3, 5), random_pictures({7, 4}, 1, 6, 0, 1), {.border = border});
}

TEST_P(Convolution, TakesAnyAnchor) {
    for (const Anchor anchor : {Anchor{0, 0}, {20, 0}, {0, 13}, {20, 13}, {3, 9}})
        for (const Border border : all_borders)
            for (const bool correlate : {false, true})
                expect_true(random_pictures({18, 23}, 1, 7), random_pictures({21, 14}, 1, 8),
                            {border, anchor, correlate});
}

TEST_P(Convolution, IsRightOnEveryShapeOfTile) {
    const Pictures images = random_pictures({2100, 2001}, 1, 9);
    const Pictures kernel = random_pictures({40, 33}, 1, 10);
    const Options options{.border = Border::mirror};
    constexpr size_t stride = 211;
    const std::vector<double> truth = true_convolution(images, kernel, options, stride);
    const Taps taps(kernel.view(), images.shape, options);
    for (size_t i = 0; i < tile_radices.size(); ++i) {
        const Algorithm algorithm{Kind::tiles, {tile_radices[i], tile_radices[(i + 1) % tile_radices.size()]}};
        EXPECT_LT(relative_error(convolved_by(algorithm, images, taps), truth, stride), error_limit)
            << to_string(algorithm);
    }
}

TEST_P(Convolution, SumsEverySmallShapeDirectly) {
    for (const int width : {400, 401}) {
        const Pictures images = random_pictures({width, 140}, 2, 33);
        const Options options{.border = Border::wrap, .method = Method::direct};
        for (const Shape shape :
             {Shape{3, 3}, {4, 5}, {7, 7}, {9, 8}, {11, 11}, {13, 12}, {20, 20}, {50, 1}, {2, 50}}) {
            const Pictures kernel = random_pictures(shape, 1, 34);
            EXPECT_LT(relative_error(convolved(backend(), images, kernel, options),
                                     true_convolution(images, kernel, options, 7), 7),
                      error_limit)
                << to_string(shape);
        }
    }
}

TEST_P(Convolution, StaysAccurateOverManyTaps) {
    expect_true(random_pictures({200, 150}, 1, 11, 0, 1), random_pictures({255, 255}, 1, 12, 0, 1), {}, 101);
    expect_true(random_pictures({1300, 20}, 1, 13), random_pictures({1100, 3}, 1, 14), {}, 11);
}

TEST_P(Convolution, KeepsDetailOnALargeOffset) {
    Pictures images = random_pictures({150, 130}, 2, 15, 60000, 60003);
    for (size_t i = images.shape.pixels(); i < images.pixels.size(); ++i) images.pixels[i] -= 90000;
    const Pictures laplacian{{3, 3}, {0.125F, 0.5F, 0.125F, 0.5F, -2.5F, 0.5F, 0.125F, 0.5F, 0.125F}};
    for (const Border border : {Border::clamp, Border::mirror, Border::wrap})
        expect_true(images, laplacian, {.border = border});
    expect_true(images, random_pictures({30, 40}, 1, 16), {}, 7);
}

TEST_P(Convolution, KeepsTheImagesOfAStackApart) {
    Pictures images = random_pictures({40, 41}, 2, 17);
    const Pictures faint{images.shape, {images.pixels.begin(), images.pixels.begin() + 40L * 41}};
    for (size_t i = faint.pixels.size(); i < images.pixels.size(); ++i) images.pixels[i] *= 1e12F;
    const Pictures kernel = random_pictures({9, 9}, 1, 18);
    const Taps taps(kernel.view(), images.shape, {});
    for (const Algorithm& algorithm : kinds_for(taps, images.shape))
        EXPECT_LT(relative_error(convolved_by(algorithm, images, taps), true_convolution(faint, kernel, {})),
                  error_limit)
            << to_string(algorithm);
}

TEST_P(Convolution, TakesMoreImagesThanOneLaunchHolds) {
    const Pictures images = random_pictures({3, 2}, 66000, 19);
    const Pictures kernel = random_pictures({2, 2}, 1, 20);
    const std::vector<double> truth = true_convolution(images, kernel, {});
    const Taps taps(kernel.view(), images.shape, {});
    for (const Algorithm& algorithm : kinds_for(taps, images.shape)) {
        if (algorithm.kind == Kind::long_tile) continue;  // It takes one image at a time, at 512 x 512 or more.
        EXPECT_LT(relative_error(convolved_by(algorithm, images, taps), truth), error_limit) << to_string(algorithm);
    }
}

TEST_P(Convolution, ReusesAKernelForBatchesOfAnyLength) {
    const Pictures kernel = random_pictures({11, 12}, 1, 21);
    const Taps taps(kernel.view(), {70, 33}, {});
    for (const Algorithm& algorithm : kinds_for(taps, {70, 33})) {
        Convolver convolver(backend(), taps, {70, 33}, algorithm);
        for (const size_t count : {1, 5, 2}) {
            const Pictures images = random_pictures({70, 33}, count, count);
            EXPECT_LT(relative_error(applied(backend(), convolver, images), true_convolution(images, kernel, {})),
                      error_limit)
                << to_string(algorithm);
        }
    }
}

TEST_P(Convolution, LoadsOtherTapsOfTheSameShape) {
    const Pictures images = random_pictures({70, 33}, 2, 37, 100, 101);
    for (const Shape shape : {Shape{5, 4}, {21, 20}}) {
        // Only the first cancels offsets.
        const Taps first(random_pictures(shape, 1, 38).view(), images.shape, {});
        const Pictures kernel = random_pictures(shape, 1, 39, 0.1, 1);
        const Options options{.border = Border::zero, .anchor = Anchor{0, 3}};
        for (const Algorithm& algorithm : kinds_for(first, images.shape)) {
            Convolver convolver(backend(), first, images.shape, algorithm);
            applied(backend(), convolver, images);
            convolver.load({kernel.view(), images.shape, options});
            EXPECT_LT(relative_error(applied(backend(), convolver, images), true_convolution(images, kernel, options)),
                      error_limit)
                << to_string(algorithm);
            EXPECT_THAT(refusal([&] {
                            convolver.load({{images.pixels.data(), {2, 2}}, images.shape, {}});
                        }),
                        HasSubstr("in place of"));
        }
    }
}

TEST_P(Convolution, GivesTheSameForAKernelPaddedWithZeros) {
    const Pictures images = random_pictures({90, 70}, 1, 22);
    Pictures kernel = random_pictures({5, 4}, 1, 23);
    Pictures padded{{200, 31}, std::vector<float>(size_t{200} * 31)};
    for (int y = 0; y < 4; ++y)
        for (int x = 0; x < 5; ++x) padded.at(x + 150, y + 9) = kernel.at(x, y);
    for (const Method method : {Method::automatic, Method::direct, Method::fft})
        EXPECT_EQ(convolved(backend(), images, padded, {.anchor = Anchor{151, 12}, .method = method}),
                  convolved(backend(), images, kernel, {.anchor = Anchor{1, 3}, .method = method}));
}

TEST_P(Convolution, GivesZerosForAKernelOfZeros) {
    for (const Method method : {Method::direct, Method::fft})
        EXPECT_THAT(convolved(backend(), random_pictures({9, 9}, 1, 24), {{2, 2}, {0, 0, 0, 0}}, {.method = method}),
                    ::testing::Each(0.0F));
}

TEST_P(Convolution, ChoosesTheDirectSumForSmallKernelsOnly) {
    const auto chosen = [&](Shape kernel, Method method) {
        return Convolver(backend(), random_pictures(kernel, 1, 25).view(), {2000, 2000}, {.method = method})
            .algorithm()
            .kind;
    };
    EXPECT_EQ(chosen({6, 7}, Method::automatic), Kind::direct);
    EXPECT_NE(chosen({6, 7}, Method::fft), Kind::direct);
    EXPECT_NE(chosen({129, 129}, Method::automatic), Kind::direct);
    EXPECT_EQ(chosen({129, 129}, Method::direct), Kind::direct);
}

TEST_P(Convolution, NamesAPixelThatIsNotFinite) {
    // This kernel only shifts, so that no result depends on the last row or column.
    const Pictures shift{{3, 3}, {0, 0, 0, 0, 0, 0, 0, 0, 1}};
    for (const Pictures& kernel : {shift, random_pictures({20, 21}, 1, 26)})
        for (const auto [x, y] : {Anchor{0, 0}, {17, 5}, {66, 48}})
            for (const float value :
                 {std::numeric_limits<float>::quiet_NaN(), -std::numeric_limits<float>::infinity()}) {
                Pictures images = random_pictures({67, 49}, 3, 27);
                images.at(x, y, 1) = value;
                const Taps taps(kernel.view(), images.shape, {});
                for (const Algorithm& algorithm : kinds_for(taps, images.shape))
                    EXPECT_EQ(refusal([&] { convolved_by(algorithm, images, taps); }),
                              "image 2: the pixel at x = " + std::to_string(x) + ", y = " + std::to_string(y) +
                                  " (counted from 0) is " + (std::isnan(value) ? "NaN" : "infinite"))
                        << to_string(algorithm);
            }
}

TEST_P(Convolution, RefusesWhatItCannotUse) {
    const Pictures images = random_pictures({8, 8}, 1, 28, 1e30, 2e30);
    Pictures kernel = random_pictures({3, 3}, 1, 29, 1e10, 2e10);
    const auto message = [&](const Options& options) {
        return refusal([&] { convolved(backend(), images, kernel, options); });
    };
    EXPECT_THAT(message({.method = Method::direct}), HasSubstr("overflows"));
    EXPECT_THAT(message({.method = Method::fft}), HasSubstr("overflows"));
    EXPECT_THAT(message({.anchor = Anchor{3, 0}}), HasSubstr("outside the kernel"));
    EXPECT_THAT(message({.anchor = Anchor{0, -1}}), HasSubstr("outside the kernel"));

    Convolver convolver(backend(), kernel.view(), {4, 4});
    EXPECT_THAT(refusal([&] { applied(backend(), convolver, images); }), HasSubstr("prepared for 4 x 4"));
    const Buffer<float> memory(backend(), 31);
    EXPECT_THAT(refusal([&] {
                    convolver.apply({memory.data(), {4, 4}}, {memory.data() + 15, {4, 4}});
                }),
                HasSubstr("overlap"));
    EXPECT_THAT(refusal([&] { Convolver(backend(), kernel.view(), {0, 4}); }), HasSubstr("0 x 4"));

    kernel.at(2, 1) = std::numeric_limits<float>::quiet_NaN();
    EXPECT_THAT(message({}), HasSubstr("the kernel: the pixel at x = 2, y = 1"));
}

TEST_P(Convolution, GivesItsMemoryBackAfterManySizes) {
    const Pictures kernel = random_pictures({9, 9}, 1, 30);
    const auto convolve_sizes = [&](int first) {
        for (int i = 0; i < 200; ++i) {
            const Pictures image{{first + i, 20}, std::vector<float>(static_cast<size_t>(first + i) * 20, 1)};
            const Taps taps(kernel.view(), image.shape, {});
            const std::vector<Algorithm> kinds = kinds_for(taps, image.shape);
            convolved_by(kinds[i % kinds.size()], image, taps);
        }
    };
    convolve_sizes(700);  // The libraries load their code on first use.
    const double before = bytes_in_use();
    convolve_sizes(701);
    EXPECT_LT(bytes_in_use() - before, 4e6);  // Keeping each size's working memory would take 30 MB.
}

TEST_P(Convolution, GivesTheSameInAWorkspaceWhateverCameBefore) {
    Workspace workspace(backend());
    std::mt19937 random(40);
    for (unsigned call = 0; call < 60; ++call) {
        const auto any_below = [&](int limit) { return static_cast<int>(random() % limit); };
        const Pictures images = random_pictures({50 + any_below(2), 40}, 1 + any_below(3), call);
        const Pictures kernel = random_pictures({any_below(2) == 0 ? 3 : 30, 9}, 1, 100 + call);
        const Options options{all_borders.at(any_below(4)), Anchor{any_below(3), any_below(9)}, any_below(2) == 0,
                              any_below(2) == 0 ? Method::direct : Method::fft};
        ASSERT_EQ(convolved_in(workspace, images, kernel, options), convolved(backend(), images, kernel, options))
            << call;
    }
}

TEST_P(Convolution, BoundsTheMemoryOfAWorkspace) {
    const Pictures kernel = random_pictures({200, 200}, 1, 41);
    const auto convolve_sizes = [&](Workspace& workspace, int count) {
        for (int i = 0; i < count; ++i)
            convolved_in(workspace, {{300 + i, 200}, std::vector<float>(static_cast<size_t>(300 + i) * 200, 1)}, kernel,
                         {});
        return bytes_in_use();
    };
    std::optional<Workspace> workspace(backend());
    convolve_sizes(*workspace, 200);  // The libraries load their code on first use.
    workspace.emplace(backend());
    const double before = bytes_in_use();
    EXPECT_LT(convolve_sizes(*workspace, 200) - before, 100e6);  // Keeping every size would take over 400 MB.
    workspace.reset();
    EXPECT_LT(bytes_in_use() - before, 4e6);
}

TEST(ConvolutionOnCpu, IsRightOnLongTilesOfManyLengths) {
    const auto cpu = open_cpu();
    for (const Shape shape : {Shape{1100, 1301}, {2900, 30}, {30, 6700}, {9000, 3}, {32000, 1}}) {
        const Pictures images = random_pictures(shape, 1, 42);
        const Pictures kernel = random_pictures({51, 37}, 1, 43);
        Convolver convolver(*cpu, Taps(kernel.view(), shape, {}), shape, Algorithm{Kind::long_tile});
        EXPECT_LT(relative_error(applied(*cpu, convolver, images), true_convolution(images, kernel, {}, 211), 211),
                  error_limit)
            << to_string(shape);
    }
}

TEST(ConvolutionOnCpu, IsRightWithEveryInstructionSet) {
    const auto cpu = open_cpu();
    const Pictures images = random_pictures({333, 150}, 1, 35);
    const int64_t supported = hwy::SupportedTargets();
    for (const int64_t target : {HWY_AVX3, HWY_AVX2, HWY_SCALAR}) {
        if ((supported & target) == 0) continue;
        hwy::SetSupportedTargetsForTest(target);
        for (const Shape shape : {Shape{6, 7}, {20, 19}}) {
            const Pictures kernel = random_pictures(shape, 1, 36);
            const std::vector<double> truth = true_convolution(images, kernel, {}, 7);
            const Taps taps(kernel.view(), images.shape, {});
            for (const Algorithm algorithm :
                 {Algorithm{Kind::direct}, {Kind::tiles, {12, 32}}, {Kind::tiles, {16, 24}}, {Kind::long_tile}}) {
                Convolver convolver(*cpu, taps, images.shape, algorithm);
                EXPECT_LT(relative_error(applied(*cpu, convolver, images), truth, 7), error_limit)
                    << hwy::TargetName(target) << ", " << to_string(algorithm);
            }
        }
    }
    hwy::SetSupportedTargetsForTest(0);
}

class ConvolutionOnGpu : public GpuTest {};

TEST_F(ConvolutionOnGpu, AgreesWithTheCpuOnEveryPixelOfLargeImages) {
    const Pictures images = random_pictures({3001, 2203}, 2, 31);
    for (const int side : {7, 129, 255, 1100}) {
        const Pictures kernel = random_pictures({side, side}, 1, 32);
        const std::vector<float> expected = convolved(cpu(), images, kernel);
        EXPECT_LT(
            relative_error(convolved(gpu(), images, kernel), std::vector<double>(expected.begin(), expected.end())),
            error_limit)
            << side;
    }
}

}  // namespace
}  // namespace corral::convolution
