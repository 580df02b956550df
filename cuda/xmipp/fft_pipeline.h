#pragma once

#include "cuda/xmipp/handles.h"

namespace corral::cuda {

/// Transforms host arrays in pieces, which pass through a ring of slots in device memory. One piece goes up while
/// another is transformed and a third comes down, each on a stream of its own. Arrays that are not pinned go through
/// pinned memory, on several threads.
class FftPipeline {
public:
    /// The slots hold no more than one batch of `layout`. They take over the memory of `previous` if it is enough.
    FftPipeline(std::shared_ptr<xmipp::Stream> stream, const FftLayout& layout, size_t signals,
                std::unique_ptr<FftPipeline> previous);
    FftPipeline(const FftPipeline&) = delete;
    FftPipeline& operator=(const FftPipeline&) = delete;
    ~FftPipeline();

    const FftLayout& layout() const { return layout_; }
    /// Begins after the work on the stream, which then waits for the last download.
    void run(const void* input, void* output);

private:
    class Event;
    struct Slot;

    void upload(Slot& slot, const std::byte* from, size_t bytes, bool staged);
    void download(Slot& slot, std::byte* to, size_t bytes, bool staged);
    std::byte* staging_for(const std::byte* on_device);
    void deliver(Slot& slot);

    std::shared_ptr<xmipp::Stream> stream_;
    FftLayout layout_;  ///< its batch is a piece
    size_t signals_;
    CudaBackend uploads_;
    CudaBackend downloads_;
    Buffer<std::byte> memory_;
    Buffer<std::byte> staging_;  ///< laid out as memory_; made when an array is not pinned
    std::unique_ptr<FftPlan> plan_;
    std::vector<Slot> slots_;
};

}  // namespace corral::cuda
