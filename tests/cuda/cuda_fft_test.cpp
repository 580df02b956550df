#include "reconstruction_cuda/cuda_fft.h"

#include "data/cpu.h"
#include "tests/data/aft_test.h"

namespace corral::testing {
namespace {
using Settings = FFTSettings<float>;
using Transformer = CudaFFT<float>;

std::unique_ptr<HW> gpu_if_any() { return GPU::getDeviceCount() > 0 ? std::make_unique<GPU>() : nullptr; }
INSTANTIATE_TEST_SUITE_P(CudaFFT, Aft, ::testing::Values(aft_maker<CudaFFT>(gpu_if_any)));

class CudaFftPlans : public ::testing::Test {
protected:
    void SetUp() override {
        if (GPU::getDeviceCount() == 0) GTEST_SKIP() << "no GPU";
        gpu.set();
    }
    size_t all_but(size_t bytes) const { return gpu.lastFreeBytes() - bytes; }

    GPU gpu;
};

TEST(CudaFft, NeedsAGpuThatIsSet) {
    EXPECT_THROW(Transformer().init(CPU(), Settings(8)), InputError);
    EXPECT_THROW(Transformer().init(GPU(), Settings(8)), std::logic_error);
}

TEST_F(CudaFftPlans, TransformDeviceMemory) {
    const Settings settings(4, 1, 1, 2, 2, true);
    std::vector<float> values{0, 1, 0, 0, 9, 9, 2, 0, 0, 0, 9, 9};
    GpuMultidimArrayAtGpu<float> array(values.size());
    array.copyToGpu(values.data());
    cufftHandle* forward = Transformer::createPlan(gpu, settings);
    cufftHandle* inverse = Transformer::createPlan(gpu, settings.createInverse());

    std::complex<float>* spectra = Transformer::fft(*forward, array.d_data);
    array.copyToCpu(values.data());
    EXPECT_EQ(values, (std::vector<float>{1, 0, 0, -1, -1, 0, 2, 0, 2, 0, 2, 0}));
    EXPECT_EQ(Transformer::ifft(*inverse, spectra), array.d_data);
    array.copyToCpu(values.data());
    EXPECT_EQ(std::vector(values.begin(), values.begin() + 4), (std::vector<float>{0, 4, 0, 0}));

    for (cufftHandle* plan : {forward, inverse, static_cast<cufftHandle*>(nullptr)}) Transformer::release(plan);
    EXPECT_THROW(Transformer::createPlan(gpu, Settings(2048, 2048, 1, 512, 512)), InputError);
}

TEST_F(CudaFftPlans, FindMaxBatchGivesTheLargestThatFits) {
    const Settings settings(106, 106, 1, 5000, 4000);
    const size_t bytes = 50'000'000;
    const Settings found = Transformer::findMaxBatch(settings, bytes);
    EXPECT_EQ(found.sDim(), settings.sDim());
    EXPECT_LE(Transformer().estimateTotalBytes(found), bytes);
    EXPECT_GT(Transformer().estimateTotalBytes(found.copyForBatch(found.batch() + 1)), bytes);
    EXPECT_EQ(Transformer::findMaxBatch(settings.copyForBatch(3), bytes).batch(), 3);
    EXPECT_THROW(Transformer::findMaxBatch(settings, 1000), OutOfDeviceMemory);
}

TEST_F(CudaFftPlans, FindOptimalKeepsToItsLimits) {
    const size_t budget = size_t{40} << 20U;
    const Settings settings(251, 251, 1, 300, 1, true, false);
    const std::unique_ptr<Settings> padded(
        Transformer::findOptimal(gpu, settings, all_but(budget), true, 10, false, false));
    ASSERT_NE(padded, nullptr);
    EXPECT_TRUE(padded->sDim().x() == 252 || padded->sDim().x() == 256) << *padded;
    EXPECT_EQ(padded->sDim().y(), padded->sDim().x());
    EXPECT_EQ(padded->sDim().n(), 300);
    EXPECT_TRUE(padded->isInPlace() && !padded->isForward());
    EXPECT_GT(padded->batch(), 1);
    EXPECT_LE(Transformer().estimateTotalBytes(*padded), budget);
    EXPECT_EQ(Transformer::findOptimalSizeOrMaxBatch(gpu, settings, all_but(budget), false, 1, true, false).sDim().xy(),
              250 * 250);
    EXPECT_THROW(Transformer::findOptimal(gpu, settings, 0, true, 0, false, false), InputError);
}

TEST_F(CudaFftPlans, WithoutABetterSizeTheBatchIsLowered) {
    const Settings settings(1025, 1, 1, 9000, 9000);
    EXPECT_EQ(Transformer::findOptimal(gpu, settings, 0, false, 1, false, false), nullptr);
    const Settings found =
        Transformer::findOptimalSizeOrMaxBatch(gpu, settings, all_but(10'000'000), false, 1, false, false);
    EXPECT_EQ(found.sDim(), settings.sDim());
    EXPECT_EQ(found.batch(), Transformer::findMaxBatch(settings, 10'000'000).batch());
    EXPECT_THROW(Transformer::findOptimalSizeOrMaxBatch(gpu, settings, gpu.totalBytes() + 1, false, 1, false, false),
                 OutOfDeviceMemory);
}

}  // namespace
}  // namespace corral::testing
