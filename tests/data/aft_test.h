#pragma once

#include <gtest/gtest.h>

#include <memory>

#include "data/aft.h"

namespace corral::testing {

/// An implementation of AFT. Its hardware is null if this machine has none.
struct AftMaker {
    std::unique_ptr<HW> (*hardware)();
    std::unique_ptr<AFT<float>> (*single)();
    std::unique_ptr<AFT<double>> (*precise)();
};

template <template <typename> typename Transformer>
AftMaker aft_maker(std::unique_ptr<HW> (*hardware)()) {
    return {hardware, []() -> std::unique_ptr<AFT<float>> { return std::make_unique<Transformer<float>>(); },
            []() -> std::unique_ptr<AFT<double>> { return std::make_unique<Transformer<double>>(); }};
}

inline void PrintTo(const AftMaker& /*maker*/, std::ostream* stream) { *stream << "AFT"; }

/// Its tests are in aft_test.cpp, and run on FFTwT and CudaFFT alike.
class Aft : public ::testing::TestWithParam<AftMaker> {
protected:
    void SetUp() override {
        hardware_ = GetParam().hardware();
        if (!hardware_) GTEST_SKIP() << "no GPU";
        hardware_->set();
    }
    HW& hardware() const { return *hardware_; }

private:
    std::unique_ptr<HW> hardware_;
};

}  // namespace corral::testing
