#pragma once

#include <cstddef>
#include <memory>
#include <string>

namespace corral {

class CorrelationKernels;
class FftPlan;
struct FftLayout;
class ImageKernels;
class TrackingKernels;
namespace alignment {
class Kernels;
}
namespace convolution {
class Kernels;
}

enum class Memory {
    device,   ///< what operations read and write
    staging,  ///< host memory that the device copies to and from at full speed, without blocking the caller
};

/// A device and one queue of work on it. Operations run in the order given, and may return before they finish.
/// One thread at a time may use a Backend; it must outlive whatever it made.
class Backend {
public:
    Backend() = default;
    Backend(const Backend&) = delete;
    Backend& operator=(const Backend&) = delete;
    virtual ~Backend() = default;

    /// For people, such as "NVIDIA H100 80GB HBM3".
    virtual std::string name() const = 0;
    /// True where operations take any host pointer, so that copies can be skipped.
    virtual bool shares_host_memory() const = 0;
    virtual size_t free_bytes() const = 0;
    /// A second queue on the same device. Memory from either serves both.
    virtual std::unique_ptr<Backend> another_queue() const = 0;

    /// Uninitialised, and aligned to at least 64 bytes. Buffer is the way to call these two.
    virtual void* allocate(size_t bytes, Memory memory) = 0;
    virtual void release(void* data, Memory memory) noexcept = 0;

    /// Between host and device memory in any direction. The host may read what it received after wait().
    virtual void copy(void* to, const void* from, size_t bytes) = 0;
    virtual void zero(void* data, size_t bytes) = 0;
    virtual void wait() = 0;

    // Families of operations, each declared in a header of its own in this folder.
    virtual std::unique_ptr<alignment::Kernels> alignment_kernels() = 0;
    virtual std::unique_ptr<convolution::Kernels> convolution_kernels() = 0;
    virtual std::unique_ptr<FftPlan> plan_fft(const FftLayout& layout) = 0;
    virtual std::unique_ptr<ImageKernels> image_kernels() = 0;
    virtual std::unique_ptr<TrackingKernels> tracking_kernels() = 0;
    virtual std::unique_ptr<CorrelationKernels> correlation_kernels() = 0;
};

}  // namespace corral
