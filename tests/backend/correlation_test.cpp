#include "backend/correlation.h"

#include <gmock/gmock.h>

#include "core/error.h"
#include "crosscheck/stack.h"
#include "iterative/chains.h"
#include "tests/support/backend_test.h"
#include "tests/support/properties.h"

namespace corral::testing {
namespace {
using crosscheck::OnDevice;
using crosscheck::Stack;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Complex = std::complex<float>;

class Correlation : public BackendTest {};
ON_BOTH_BACKENDS(Correlation);

TEST_P(Correlation, AConvolutionOfImpulsesIsAnImpulseAtTheSumOfTheirPlaces) {
    const auto property = [&] {
        const Shape shape{testing::any_within(2, 90), testing::any_within(2, 90)};
        const Shape lags{2 * testing::any_within(0, (shape.width + 1) / 2) + 1,
                         2 * testing::any_within(0, (shape.height + 1) / 2) + 1};
        const int lag_x = testing::any_within(-lags.width / 2, lags.width / 2 + 1);
        const int lag_y = testing::any_within(-lags.height / 2, lags.height / 2 + 1);
        const int x = testing::any_within(0, shape.width);
        const int y = testing::any_within(0, shape.height);
        const auto impulse = [](Shape sides, int u, int v) {
            return crosscheck::tabulate(sides, 1, [&](size_t, int i, int j) {
                return (i - u) % sides.width == 0 && (j - v) % sides.height == 0 ? 1 : 0;
            });
        };
        const OnDevice<float> images(
            backend(), Stack(shape, crosscheck::joined(impulse(shape, x, y), impulse(shape, lag_x - x, lag_y - y))));
        const OnDevice<Complex> spectra(backend(), spectrum_shape(shape), 2);
        const OnDevice<float> result(backend(), lags, 1);
        Fft<float> fft(backend(), {extent_of(shape), 2});
        CircularConvolution convolution(backend(), shape, lags, 1);
        fft.forward(images.view.data, spectra.view.data, 2);
        convolution.run(spectra.view.slice(0, 1), spectra.view.slice(1, 1), result.view.data, 1);
        RC_ASSERT(std::ranges::equal(result.values(), impulse(lags, lag_x, lag_y),
                                     [](double a, double b) { return std::abs(a - b) < 1e-5; }));
    };
    expect_property(property, 40);
}

TEST_P(Correlation, OnePlanServesLongAndShortBatchesInTurn) {
    const Shape shape{256, 256};
    const size_t batch = 40;
    const Stack images(shape, crosscheck::tabulate(shape, batch, [](size_t i, int x, int y) {
                           return std::sin(0.01 * x * y + 1.0 * i);
                       }));
    const OnDevice<float> source(backend(), images);
    const OnDevice<Complex> spectra(backend(), spectrum_shape(shape), batch);
    const Buffer<Complex> ones(backend(), std::vector<Complex>(spectra.view.shape.pixels(), 1));
    Fft<float> fft(backend(), {extent_of(shape), batch});
    fft.forward(source.view.data, spectra.view.data, batch);
    CircularConvolution convolution(backend(), shape, shape, batch);
    for (const size_t count : {batch, size_t{3}, batch}) {
        const OnDevice<float> results(backend(), shape, count);
        convolution.run({ones.data(), spectra.view.shape}, spectra.view.slice(0, count), results.view.data, count);
        EXPECT_TRUE(std::ranges::equal(results.values(), std::span(images.pixels).first(results.view.size()),
                                       [](double a, double b) { return std::abs(a - b) < 1e-5; }))
            << count;
    }
}

TEST_P(Correlation, AChainUndoesTheKindOfMoveThatItStartsWith) {
    const auto property = [&](bool turned) {
        const Shape shape{testing::any_within(36, 50), testing::any_within(36, 50)};
        const int degrees = turned ? testing::any_within(-179, 181) : 0;
        const int dx = turned ? 0 : testing::any_within(-3, 4);
        const int dy = turned ? 0 : testing::any_within(-3, 4);
        const iterative::Geometry geometry(14, 5);
        const OnDevice<float> reference(backend(), Stack::samples(shape, 0));
        const OnDevice<float> particle(backend(), Stack::samples(shape, 0, degrees, dx, dy));
        const OnDevice<Complex> spectrum(backend(), spectrum_shape(geometry.padded), 1),
            rings(backend(), spectrum_shape(geometry.polar), 1);
        const OnDevice<float> sums(backend(), geometry.lags(), 1), squares(backend(), geometry.lags(), 1);
        const iterative::PreparedReferences prepared{spectrum.view, sums.view, squares.view, rings.view};
        const Buffer<Transform> transform(backend(), std::vector<Transform>(1));
        const Buffer<float> peak(backend(), 1);

        iterative::Chains chains(backend(), geometry, 1);
        chains.prepare(reference.view.slice(0, 1), prepared);
        chains.run({prepared, particle.view.slice(0, 1), false, transform.data(), peak.data(), 1},
                   turned ? iterative::FirstStep::turn : iterative::FirstStep::shift);
        const Pose pose = pose_aligned_by(transform.download().front());
        RC_ASSERT(std::abs(std::remainder(pose.psi_degrees + degrees, 360)) < 0.01);
        RC_ASSERT(std::hypot(pose.shift_x + dx, pose.shift_y + dy) < 0.01);
        RC_ASSERT(peak.download().front() > 0.99F);
    };
    expect_property(property, 20);
}

TEST_P(Correlation, MismatchedShapesAreNamed) {
    const OnDevice<Complex> right(backend(), {5, 6}, 2), wrong(backend(), {7, 3}, 2);
    const OnDevice<float> results(backend(), {8, 6}, 3);
    CircularConvolution convolution(backend(), {8, 6}, {8, 6}, 3);
    EXPECT_THAT([&] { convolution.run(right.view, wrong.view, results.view.data, 2); },
                ThrowsMessage<InputError>(AllOf(HasSubstr("5 x 6"), HasSubstr("7 x 3"))));
    EXPECT_THAT([&] { convolution.run(right.view, right.view, results.view.data, 3); },
                ThrowsMessage<InputError>(HasSubstr("2 images cannot serve 3")));
    EXPECT_THAT(
        [&] {
            ShiftSearch(backend(), {9, 9}, {8, 12}, 2, 1);
        },
        ThrowsMessage<InputError>(AllOf(HasSubstr("9 x 9"), HasSubstr("8 x 12"))));
}

}  // namespace
}  // namespace corral::testing
