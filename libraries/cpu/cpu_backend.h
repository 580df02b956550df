#pragma once

#include "backend/backend.h"

namespace corral::cpu {

/// Operations run at once, on OpenMP threads.
class CpuBackend final : public Backend {
public:
    explicit CpuBackend(int threads);

    int threads() const { return threads_; }

    std::string name() const override;
    bool shares_host_memory() const override { return true; }
    size_t free_bytes() const override;
    std::unique_ptr<Backend> another_queue() const override;

    void* allocate(size_t bytes, Memory memory) override;
    void release(void* data, Memory memory) noexcept override;
    void copy(void* to, const void* from, size_t bytes) override;
    void zero(void* data, size_t bytes) override;
    void wait() override {}

    std::unique_ptr<alignment::Kernels> alignment_kernels() override;
    std::unique_ptr<convolution::Kernels> convolution_kernels() override;
    std::unique_ptr<FftPlan> plan_fft(const FftLayout& layout) override;
    std::unique_ptr<ImageKernels> image_kernels() override;
    std::unique_ptr<TrackingKernels> tracking_kernels() override;
    std::unique_ptr<CorrelationKernels> correlation_kernels() override;

private:
    int threads_;
};

}  // namespace corral::cpu
