#include "cuda/xmipp/fft_pipeline.h"

#include "cuda/check.h"
#include "data/host_transform.h"
#include "reconstruction_cuda/gpu.h"

namespace corral::cuda {
namespace {

/// Large enough to hide the calls, and small enough that the ends of the pipeline are short.
constexpr size_t piece_bytes = size_t{4} << 20U;
constexpr size_t most_slots = 4;
constexpr size_t slot_alignment = 16;
/// A download shorter than this takes less time than starting a thread.
constexpr size_t least_bytes_for_a_thread = size_t{256} << 10U;

FftLayout in_pieces(FftLayout layout) {
    layout.batch = std::clamp<size_t>(piece_bytes / layout.input_bytes(), 1, std::max<size_t>(layout.batch / 2, 1));
    return layout;
}

}  // namespace

class FftPipeline::Event {
public:
    Event() { check(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming), "creating an event"); }
    Event(const Event&) = delete;
    Event& operator=(const Event&) = delete;
    ~Event() { cudaEventDestroy(event_); }

    void mark(const CudaBackend& queue) const { check(cudaEventRecord(event_, queue.stream()), "recording an event"); }
    /// The queue waits for the last mark, if there has been one.
    void hold_up(const CudaBackend& queue) const {
        check(cudaStreamWaitEvent(queue.stream(), event_), "awaiting an event");
    }

private:
    cudaEvent_t event_ = nullptr;
};

struct FftPipeline::Slot {
    std::byte* input = nullptr;
    std::byte* output = nullptr;
    Event uploaded, transformed, downloaded;
    std::future<void> queuing_download;

    void finish_queuing() {
        if (queuing_download.valid()) queuing_download.get();
    }
};

FftPipeline::FftPipeline(std::shared_ptr<xmipp::Stream> stream, const FftLayout& layout, size_t signals,
                         std::unique_ptr<FftPipeline> previous)
    : stream_(std::move(stream)),
      layout_(in_pieces(layout)),
      signals_(signals),
      uploads_(stream_->backend.device()),
      downloads_(stream_->backend.device()),
      slots_(std::min(layout.batch / layout_.batch, most_slots)) {
    const size_t input_bytes = round_up(layout_.batch * layout_.input_bytes(), slot_alignment);
    const size_t output_offset = layout_.in_place ? 0 : input_bytes;
    const size_t slot_bytes = output_offset + round_up(layout_.batch * layout_.output_bytes(), slot_alignment);
    if (previous && previous->stream_ == stream_ && previous->memory_.size() >= slots_.size() * slot_bytes)
        memory_ = std::move(previous->memory_);
    previous.reset();
    if (memory_.size() == 0) memory_ = Buffer<std::byte>(stream_->backend, slots_.size() * slot_bytes);
    memory_.zero();  // Padding is downloaded with the rest.
    plan_ = stream_->backend.plan_fft(layout_);
    for (size_t i = 0; i < slots_.size(); ++i) {
        slots_[i].input = memory_.data() + i * slot_bytes;
        slots_[i].output = slots_[i].input + output_offset;
    }
}

FftPipeline::~FftPipeline() { cudaStreamSynchronize(stream_->handle); }

void FftPipeline::pass(Slot& slot, const std::byte* from, std::byte* to, size_t count, std::launch download_policy) {
    CudaBackend& transforms = stream_->backend;
    if (layout_.in_place) slot.finish_queuing();
    (layout_.in_place ? slot.downloaded : slot.transformed).hold_up(uploads_);
    uploads_.copy(slot.input, from, count * layout_.input_bytes());
    slot.uploaded.mark(uploads_);

    slot.finish_queuing();
    slot.uploaded.hold_up(transforms);
    slot.downloaded.hold_up(transforms);
    plan_->run(slot.input, slot.output, count);
    slot.transformed.mark(transforms);

    slot.queuing_download = std::async(download_policy, [this, &slot, to, count] {
        slot.transformed.hold_up(downloads_);
        downloads_.copy(to, slot.output, count * layout_.output_bytes());
        slot.downloaded.mark(downloads_);
    });
    if (download_policy == std::launch::deferred) slot.finish_queuing();
}

void FftPipeline::run(const void* input, void* output) {
    const Event& start = slots_.front().uploaded;
    start.mark(stream_->backend);
    start.hold_up(uploads_);
    // A copy to memory that is not pinned blocks its thread.
    const bool blocks =
        !GPU::isMemoryPinned(output) && layout_.batch * layout_.output_bytes() >= least_bytes_for_a_thread;
    size_t piece = 0;
    try {
        for_each_batch(layout_, signals_, input, output, [&](const std::byte* from, std::byte* to, size_t count) {
            pass(slots_[piece++ % slots_.size()], from, to, count, blocks ? std::launch::async : std::launch::deferred);
        });
        for (Slot& slot : slots_) {
            slot.finish_queuing();
            slot.downloaded.hold_up(stream_->backend);
        }
    } catch (...) {
        for (Slot& slot : slots_) slot.queuing_download = {};  // Waits, so that no thread outlives the caller's array.
        throw;
    }
}

}  // namespace corral::cuda
