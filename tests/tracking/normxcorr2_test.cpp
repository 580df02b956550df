#include <gmock/gmock.h>

#include "tests/support/backend_test.h"
#include "tests/support/files.h"
#include "tests/support/properties.h"
#include "tests/tracking/reference.h"

namespace corral::testing {
namespace {

using namespace tracking;
using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

class Normxcorr2 : public BackendTest {};
ON_BOTH_BACKENDS(Normxcorr2);

TEST_P(Normxcorr2, EqualsItsDefinitionAtAnySize) {
    expect_property(
        [&](uint64_t seed, bool negative) {
            const Shape small{*rc::gen::inRange(1, 12), *rc::gen::inRange(1, 12)};
            const Shape large{small.width + *rc::gen::inRange(0, 12), small.height + *rc::gen::inRange(0, 12)};
            const Image pattern = random_image(small, 100, seed);
            RC_PRE(std::ranges::min(pattern.pixels) < std::ranges::max(pattern.pixels));
            Image image = random_image(large, 4, seed + 1);
            for (float& pixel : image.pixels) pixel -= negative ? 2 : 0;
            const Surface surface = normxcorr2(backend(), pattern, image);
            const Surface expected = reference_normxcorr2(pattern, image);
            RC_ASSERT(surface.shape == expected.shape);
            RC_ASSERT(::testing::Value(surface.values, Pointwise(DoubleNear(1e-9), expected.values)));
        },
        100);
}

TEST_P(Normxcorr2, FindsACutInEitherLayoutAndAnyType) {
    const Image image = random_image({301, 140}, 256, 1);
    const Image pattern = image.cut(200, 30, {40, 25});
    const Surface surface = normxcorr2(backend(), pattern, image);
    EXPECT_NEAR(surface.at(239, 54), 1, 1e-12);
    const Image turned = image.transposed();
    const std::vector<uint8_t> bytes(turned.pixels.begin(), turned.pixels.end());
    EXPECT_EQ(normxcorr2(backend(), pattern, {bytes.data(), image.shape, Layout::column_major}).values, surface.values);
}

TEST_P(Normxcorr2, IsZeroOverAFlatArea) {
    Image image = random_image({90, 80}, 60000, 2);
    for (int y = 30; y < 60; ++y) std::fill_n(&image.at(40, y), 30, 1234.56F);
    const Surface surface = normxcorr2(backend(), random_image({9, 9}, 256, 3), image);
    for (int y = 38; y < 60; ++y)
        for (int x = 48; x < 70; ++x) ASSERT_EQ(surface.at(x, y), 0);
}

TEST_P(Normxcorr2, IgnoresALargeOffset) {
    Image image = random_image({50, 40}, 4, 4);
    const Surface plain = normxcorr2(backend(), image.cut(10, 10, {11, 11}), image);
    for (float& pixel : image.pixels) pixel += 60000;
    const Surface raised = normxcorr2(backend(), image.cut(10, 10, {11, 11}), image);
    EXPECT_THAT(raised.values, ::testing::Each(DoubleNear(0, 1)));
    for (int y = 10; y < 40; ++y)
        for (int x = 10; x < 50; ++x) ASSERT_NEAR(raised.at(x, y), plain.at(x, y), 1e-9);
}

TEST_P(Normxcorr2, RefusesWhatMatlabRefuses) {
    Image image = random_image({8, 8}, 256, 5);
    const auto refusal_of = [&](const Image& pattern) {
        return refusal([&] { normxcorr2(backend(), pattern, image); });
    };
    EXPECT_THAT(refusal_of(random_image({3, 3}, 1, 6)), HasSubstr("constant"));
    EXPECT_THAT(refusal_of(random_image({1, 1}, 256, 6)), HasSubstr("constant"));
    EXPECT_THAT(refusal_of(random_image({9, 2}, 256, 6)), HasSubstr("must fit"));
    image.at(4, 2) = NAN;
    EXPECT_THAT(refusal_of(random_image({3, 3}, 256, 6)), HasSubstr("pixel (5, 3) of the image"));
}

}  // namespace
}  // namespace corral::testing
