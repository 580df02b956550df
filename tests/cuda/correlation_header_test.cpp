#include <gmock/gmock.h>

#include "backend/selection.h"
#include "core/error.h"
#include "crosscheck/stack.h"
#include "tests/cuda/header_side.h"

namespace corral::testing {
namespace {

using crosscheck::Stack;
using ::testing::AllOf;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;
using ::testing::ThrowsMessage;
using Real = GpuMultidimArrayAtGpu<float>;
using Complex = GpuMultidimArrayAtGpu<std::complex<float>>;
using Values = std::vector<float>;

constexpr size_t flat_sample = 2;

Values downloaded(const Real& array) {
    Values values(array.nzyxdim);
    array.copyToCpu(values.data());
    return values;
}

Real uploaded(const Values& values, size_t width) {
    Real array(width, values.size() / width);
    array.copyToGpu(values.data());
    return array;
}

HeaderSide side_of(const Stack& images, HeaderSide* references = nullptr) {
    return {images.pixels, images.shape.width, images.shape.height, references};
}

Values pose_of(HeaderSide& side, size_t image) {
    side.poses.copyMatrixToCpu(side.stream);
    waitGpu(side.stream, false);
    return {side.poses.h_data + 9 * image, side.poses.h_data + 9 * image + 6};
}

float search_shift(HeaderSide& side, int max_shift) {
    Values peaks(side.poses.Ndim);
    cuda_calculate_correlation(side.references->aux, side.aux, side.poses, peaks.data(), max_shift, side.padded_plan,
                               false, side.work, side.stream, side.scratch, true);
    waitGpu(side.stream, false);
    return peaks[0];
}

class CorrelationHeader : public ::testing::Test {
protected:
    void SetUp() override {
        if (gpu_count() == 0) GTEST_SKIP() << "no GPU";
        myStreamCreate(stream);
    }

    myStreamHandle stream;
};

TEST_F(CorrelationHeader, FindsAPlantedShiftAndTurnAtOnce) {
    for (const Shape shape : {Shape{64, 64}, Shape{65, 65}, Shape{70, 53}}) {
        SCOPED_TRACE(to_string(shape));
        HeaderSide references = side_of(Stack::samples(shape, 5));
        HeaderSide shifted = side_of(Stack::samples(shape, 5, 0, 11, -7), &references);
        HeaderSide turned = side_of(Stack::samples(shape, 5, 30), &references);
        Values shift_peaks(5);
        Values turn_peaks(5);
        shifted.correlate_two(shift_peaks.data(), 12, turned, turn_peaks.data());
        waitGpu(stream, true);
        EXPECT_THAT(shift_peaks, Pointwise(FloatNear(1e-3), Values{1, 1, -1, 1, 1}));
        EXPECT_THAT(turn_peaks, Pointwise(FloatNear(0.01), Values{1, 1, -1, 1, 1}));
        EXPECT_EQ(pose_of(shifted, 4), (Values{1, 0, -11, 0, 1, 7}));
        EXPECT_THAT(pose_of(turned, 4), Pointwise(FloatNear(1e-4), Values{0.866F, 0.5F, 0, -0.5F, 0.866F, 0}));
        EXPECT_EQ(pose_of(shifted, flat_sample), (Values{1, 0, 0, 0, 1, 0}));
        EXPECT_EQ(pose_of(turned, flat_sample), (Values{1, 0, 0, 0, 1, 0}));
    }
}

TEST_F(CorrelationHeader, ATotalShiftBeyondTwiceTheLimitKeepsTheMatrix) {
    HeaderSide references = side_of(Stack::samples({48, 48}, 0));
    HeaderSide shifted = side_of(Stack::samples({48, 48}, 0, 0, 4, 0), &references);
    for (const float total : {-4.F, -8.F, -8.F}) {
        search_shift(shifted, 4);
        EXPECT_EQ(pose_of(shifted, 0), (Values{1, 0, total, 0, 1, 0}));
    }
    shifted.poses.initialize(shifted.stream);
    search_shift(shifted, 5);
    shifted.prepare();
    EXPECT_GT(search_shift(shifted, 5), 0.95);  // The mask now takes in a few mirrored pixels.
    EXPECT_EQ(pose_of(shifted, 0), (Values{1, 0, -4, 0, 1, 0}));
}

TEST_F(CorrelationHeader, SideInformationIsNotScaled) {
    const HeaderSide threes(Values(32 * 32, 3), 32, 32);
    const auto area = static_cast<float>(threes.aux.maskCount);
    EXPECT_NEAR(downloaded(threes.aux.maskAutocorrelation)[0], area, 0.01);
    EXPECT_NEAR(downloaded(threes.aux.MFrealSpace)[0], 3 * area, 0.01);
    EXPECT_NEAR(downloaded(threes.aux.MF2realSpace)[0], 9 * area, 0.01);
}

TEST_F(CorrelationHeader, ExperimentalPaddingMovesTheImageButNotTheMask) {
    Real image = uploaded({1, 2}, 2);
    Real mask = uploaded({1, 0.5}, 2);
    Real padded(4), squares(4), padded_mask(4);
    padding_masking(image, mask, padded, squares, padded_mask, true, stream);
    EXPECT_EQ(downloaded(padded), (Values{0, 0, 1, 1}));
    EXPECT_EQ(downloaded(padded_mask), (Values{0, 0.5, 1, 0}));
}

TEST_F(CorrelationHeader, TransformsRoundTripAndHaveMagnitudes) {
    Real signal = uploaded({0, 3, 0, 0}, 4);
    Real magnitudes(3);
    Complex spectrum, unused;
    mycufftHandle plan;
    signal.fftStream(spectrum, plan, stream, false, unused);
    EXPECT_NE(plan.ptr, nullptr);
    calculateAbs(spectrum.d_data, magnitudes.d_data, 3, stream);
    spectrum.ifftStream(signal, plan, stream, false, unused);
    EXPECT_EQ(downloaded(magnitudes), (Values{3, 3, 3}));
    EXPECT_EQ(downloaded(signal), (Values{0, 12, 0, 0}));

    signal = uploaded({1, 1}, 2);
    signal.fftStream(spectrum, plan, stream, false, unused);
    calculateAbs(spectrum.d_data, signal.d_data, 2, stream);
    EXPECT_EQ(downloaded(signal), (Values{2, 0}));
}

TEST_F(CorrelationHeader, ArraysOwnTheirMemoryAndFollowTheirShape) {
    Real original = uploaded({1, 2, 3, 4, 5, 6}, 3);
    original.resize(2, 1, 1, 3);
    EXPECT_EQ(original.zyxdim, 2);
    const Real copy = original;
    original.fillImageToGpuStream(Values{8, 9}.data(), stream, 1);
    EXPECT_EQ(downloaded(original), (Values{1, 2, 8, 9, 5, 6}));
    EXPECT_EQ(downloaded(copy), (Values{1, 2, 3, 4, 5, 6}));
    EXPECT_THROW(original.fillImageToGpu(Values(2).data(), 3), InputError);
    original.clear();
    EXPECT_TRUE(original.isEmpty());

    TransformMatrix<float> matrices(stream, 2);
    TransformMatrix<float> others;
    matrices.fillImageToGpu(Values(9, 7).data(), 1);
    matrices.copyMatrix(others, stream);
    EXPECT_EQ(downloaded(others), (Values{1, 0, 0, 0, 1, 0, 0, 0, 1, 7, 7, 7, 7, 7, 7, 7, 7, 7}));
}

TEST_F(CorrelationHeader, MismatchedShapesAreNamed) {
    HeaderSide references = side_of(Stack::samples({32, 32}, 0));
    HeaderSide larger = side_of(Stack::samples({40, 40}, 0));
    larger.references = &references;
    EXPECT_THAT([&] { search_shift(larger, 4); },
                ThrowsMessage<InputError>(AllOf(HasSubstr("64 x 64"), HasSubstr("80 x 80"))));
    larger.aux.d_mask = references.aux.d_mask;
    EXPECT_THAT([&] { larger.pad(); }, ThrowsMessage<InputError>(AllOf(HasSubstr("32 x 32"), HasSubstr("40 x 40"))));
    larger.poses.resize(larger.stream, 2);
    EXPECT_THAT([&] { larger.move(); }, ThrowsMessage<InputError>(HasSubstr("2 matrices for 5 images")));
    stream.clear();
    EXPECT_THROW(waitGpu(stream, false), std::logic_error);
}

}  // namespace
}  // namespace corral::testing
