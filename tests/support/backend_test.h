#pragma once

#include <gtest/gtest.h>

#include <memory>
#include <string>

#include "backend/selection.h"

namespace corral::testing {

/// A fixture whose tests run once on each backend. Derive from it, then name the class in ON_BOTH_BACKENDS.
class BackendTest : public ::testing::TestWithParam<std::string> {
protected:
    void SetUp() override {
        if (GetParam() == "cuda" && gpu_count() == 0) GTEST_SKIP() << "no GPU";
        backend_ = GetParam() == "cuda" ? open_gpu() : open_cpu();
    }

    Backend& backend() const { return *backend_; }

private:
    std::unique_ptr<Backend> backend_;
};

/// A fixture for tests that need the GPU, such as those that compare it with the CPU.
class GpuTest : public ::testing::Test {
protected:
    void SetUp() override {
        if (gpu_count() == 0) GTEST_SKIP() << "no GPU";
        cpu_ = open_cpu();
        gpu_ = open_gpu();
    }

    Backend& cpu() const { return *cpu_; }
    Backend& gpu() const { return *gpu_; }

private:
    std::unique_ptr<Backend> cpu_;
    std::unique_ptr<Backend> gpu_;
};

}  // namespace corral::testing

#define ON_BOTH_BACKENDS(fixture) \
    INSTANTIATE_TEST_SUITE_P(Backends, fixture, ::testing::Values("cpu", "cuda"), [](const auto& p) { return p.param; })
