#include "backend/image_operations.h"

#include <gmock/gmock.h>

#include <limits>

#include "backend/buffer.h"
#include "backend/fft.h"
#include "core/error.h"
#include "tests/support/backend_test.h"

namespace corral {
namespace {

using ::testing::AllOf;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;
using ::testing::ThrowsMessage;
using Values = std::vector<float>;

class ImageOperations : public testing::BackendTest {
protected:
    Values transformed(const Values& image, Shape shape, const Transform& transform, Edges edges) {
        const Buffer<float> source(backend(), image);
        const Buffer<Transform> transforms(backend(), std::vector{transform});
        const Buffer<float> moved(backend(), image.size());
        apply_transform(backend(), {source.data(), shape}, transforms.data(), edges, {moved.data(), shape});
        return moved.download();
    }
};
ON_BOTH_BACKENDS(ImageOperations);

TEST_P(ImageOperations, ShiftFillsWithZerosOrMirrors) {
    const Values row{1, 2, 3, 4};
    EXPECT_EQ(transformed(row, {4, 1}, Transform::shift(2, 0), Edges::zero), Values({0, 0, 1, 2}));
    EXPECT_EQ(transformed(row, {4, 1}, Transform::shift(2, 0), Edges::mirrored), Values({3, 2, 1, 2}));
    EXPECT_EQ(transformed(row, {4, 1}, Transform::shift(-2, 0), Edges::mirrored), Values({3, 4, 4, 3}));
    EXPECT_EQ(transformed(row, {4, 1}, Transform::shift(0.5, 0), Edges::zero), Values({0.5, 1.5, 2.5, 3.5}));
}

TEST_P(ImageOperations, AligningTransformUndoesAPose) {
    // The reference has one bright pixel at (1, 0) from the centre. In this pose it shows at (1, -1).
    const Pose pose{.psi_degrees = 90, .shift_x = 1, .shift_y = 0, .flip = true};
    const Values aligned = transformed({0, 0, 1, 0, 0, 0, 0, 0, 0}, {3, 3}, aligning_transform(pose), Edges::zero);
    EXPECT_THAT(aligned, Pointwise(FloatNear(1e-6), Values({0, 0, 0, 0, 0, 1, 0, 0, 0})));
}

TEST_P(ImageOperations, DegenerateTransformsStayInsideTheImage) {
    const float nan = std::numeric_limits<float>::quiet_NaN();
    for (const Transform& transform :
         {Transform{0, 0, 0, 0, 0, 0}, Transform::shift(nan, 0), Transform::shift(1e30, 0)})
        EXPECT_EQ(transformed({1, 2, 3, 4}, {2, 2}, transform, Edges::zero), Values(4, 0));
}

TEST_P(ImageOperations, MismatchedShapesAreNamed) {
    const Buffer<float> images(backend(), 12);
    const Buffer<float> padded(backend(), 64);
    const auto pad = [&](Shape mask, Shape result) {
        return [=, this, &images, &padded] {
            pad_and_mask(backend(), {images.data(), {4, 3}}, {images.data(), mask}, Orientation::upright,
                         {padded.data(), result});
        };
    };
    EXPECT_THAT(pad({3, 4}, {8, 8}), ThrowsMessage<InputError>(AllOf(HasSubstr("3 x 4"), HasSubstr("4 x 3"))));
    EXPECT_THAT(pad({4, 3}, {8, 2}), ThrowsMessage<InputError>(AllOf(HasSubstr("8 x 2"), HasSubstr("4 x 3"))));
}

TEST_P(ImageOperations, FftHasTheStatedSignAndScale) {
    const Buffer<float> signal(backend(), Values{0, 1, 0, 0});
    const Buffer<std::complex<float>> spectrum(backend(), 3);
    Fft<float>(backend(), {.size = {4}}).forward(signal.data(), spectrum.data(), 1);
    EXPECT_EQ(spectrum.download(), (std::vector<std::complex<float>>{{1, 0}, {0, -1}, {-1, 0}}));
    Fft<float>(backend(), {.size = {4}, .direction = FftDirection::inverse}).inverse(spectrum.data(), signal.data(), 1);
    EXPECT_EQ(signal.download(), Values({0, 4, 0, 0}));
    EXPECT_THROW(Fft<float>(backend(), {.size = {0}}), InputError);
}

}  // namespace
}  // namespace corral
