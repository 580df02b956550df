#include "tests/support/properties.h"

#include "tests/convolution/truth.h"
#include "tests/support/backend_test.h"

namespace corral::convolution {
namespace {

using namespace corral::testing;

class ConvolutionProperty : public BackendTest {};
ON_BOTH_BACKENDS(ConvolutionProperty);

int any_below(int limit) { return testing::any_within(0, limit); }
Shape any_shape(int longest) { return {1 + any_below(longest), 1 + any_below(longest)}; }

TEST_P(ConvolutionProperty, EveryAlgorithmGivesTheDefiningSum) {
    expect_property(
        [&] {
            // Positive values, so that no sum cancels and the relative error means something for a few pixels too.
            const Pictures images = random_pictures(any_shape(150), 1 + any_below(3), any_below(1000), 0.1, 1);
            const Pictures kernel = random_pictures(any_shape(1 << any_below(7)), 1, any_below(1000), 0.1, 1);
            const Options options{.border = all_borders.at(any_below(4)),
                                  .anchor = Anchor{any_below(kernel.shape.width), any_below(kernel.shape.height)},
                                  .correlate = any_below(2) == 1};
            const Taps taps(kernel.view(), images.shape, options);
            std::vector<Algorithm> algorithms =
                algorithms_for(images.shape, taps.shape, backend().convolution_kernels()->costs(taps.shape));
            const auto kind = algorithms.at(any_below(5)).kind;
            std::erase_if(algorithms, [&](const Algorithm& algorithm) { return algorithm.kind != kind; });
            Convolver convolver(backend(), taps, images.shape, *rc::gen::elementOf(algorithms));
            constexpr size_t stride = 13;
            RC_ASSERT(relative_error(applied(backend(), convolver, images),
                                     true_convolution(images, kernel, options, stride), stride) < error_limit);
        },
        100);
}

TEST(ConvolutionTiles, CoverEveryOutputOnce) {
    expect_property([] {
        const int radix = *rc::gen::elementOf(tile_radices);
        const int taps = 1 + any_below(radix * radix);
        const TiledAxis axis(1 + any_below(10000), taps, radix * radix);
        int covered = 0;
        for (int tile = 0; tile < axis.tiles; ++tile) {
            RC_ASSERT(tile * axis.step == covered);
            RC_ASSERT(axis.outputs_of(tile) > 0);
            RC_ASSERT(axis.outputs_of(tile) + taps - 1 <= radix * radix);
            covered += axis.outputs_of(tile);
        }
        RC_ASSERT(covered == axis.outputs);
    });
}

}  // namespace
}  // namespace corral::convolution
