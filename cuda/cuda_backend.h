#pragma once

#include <cuda_runtime_api.h>

#include "backend/buffer.h"

namespace corral::cuda {

/// One stream on one GPU.
class CudaBackend final : public Backend {
public:
    explicit CudaBackend(int device, unsigned stream_flags = cudaStreamNonBlocking);
    ~CudaBackend() override;

    int device() const { return device_; }
    /// Makes this GPU the calling thread's current one.
    void make_current() const;
    /// Does the same, and returns the stream to launch on.
    cudaStream_t stream() const;
    int attribute(cudaDeviceAttr which) const;
    /// A word of staging memory for whichever operation is running. Pinning one for each would take longer than most
    /// do.
    int* host_flag();

    std::string name() const override;
    bool shares_host_memory() const override { return false; }
    size_t free_bytes() const override;
    std::unique_ptr<Backend> another_queue() const override;

    void* allocate(size_t bytes, Memory memory) override;
    void release(void* data, Memory memory) noexcept override;
    void copy(void* to, const void* from, size_t bytes) override;
    void zero(void* data, size_t bytes) override;
    void wait() override;

    std::unique_ptr<alignment::Kernels> alignment_kernels() override;
    std::unique_ptr<convolution::Kernels> convolution_kernels() override;
    std::unique_ptr<FftPlan> plan_fft(const FftLayout& layout) override;
    std::unique_ptr<ImageKernels> image_kernels() override;
    std::unique_ptr<TrackingKernels> tracking_kernels() override;
    std::unique_ptr<CorrelationKernels> correlation_kernels() override;

private:
    int device_;
    cudaStream_t stream_ = nullptr;
    Buffer<int> host_flag_;
};

}  // namespace corral::cuda
