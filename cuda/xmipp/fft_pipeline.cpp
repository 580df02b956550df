#include "cuda/xmipp/fft_pipeline.h"

#include <utility>

#include "core/parallel.h"
#include "cuda/check.h"
#include "data/host_transform.h"
#include "reconstruction_cuda/gpu.h"

namespace corral::cuda {
namespace {

/// Large enough to hide the calls, and small enough that the ends of the pipeline are short.
constexpr size_t piece_bytes = size_t{4} << 20U;
constexpr size_t most_slots = 4;
constexpr size_t slot_alignment = 16;
/// Larger pieces are left to the driver, since pinning that much costs more than it saves.
constexpr size_t most_staged_bytes = size_t{256} << 20U;

void copy_on_host(std::byte* to, const std::byte* from, size_t bytes) {
    constexpr size_t grain = size_t{256} << 10U;
    parallel_ranges(bytes, grain, [&](size_t first, size_t last) { std::copy(from + first, from + last, to + first); });
}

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
    void wait() const { check(cudaEventSynchronize(event_), "running queued work"); }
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
    std::span<std::byte> undelivered;  ///< where the staged output belongs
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

std::byte* FftPipeline::staging_for(const std::byte* on_device) {
    if (staging_.size() == 0) staging_ = Buffer<std::byte>(stream_->backend, memory_.size(), Memory::staging);
    return staging_.data() + (on_device - memory_.data());
}

void FftPipeline::upload(Slot& slot, const std::byte* from, size_t bytes, bool staged) {
    if (staged) {
        slot.uploaded.wait();
        copy_on_host(staging_for(slot.input), from, bytes);
    }
    (layout_.in_place ? slot.downloaded : slot.transformed).hold_up(uploads_);
    uploads_.copy(slot.input, staged ? staging_for(slot.input) : from, bytes);
    slot.uploaded.mark(uploads_);
}

void FftPipeline::download(Slot& slot, std::byte* to, size_t bytes, bool staged) {
    slot.transformed.hold_up(downloads_);
    downloads_.copy(staged ? staging_for(slot.output) : to, slot.output, bytes);
    slot.downloaded.mark(downloads_);
    if (staged) slot.undelivered = {to, bytes};
}

void FftPipeline::deliver(Slot& slot) {
    const std::span<std::byte> to = std::exchange(slot.undelivered, {});
    if (to.empty()) return;
    slot.downloaded.wait();
    copy_on_host(to.data(), staging_for(slot.output), to.size());
}

void FftPipeline::run(const void* input, void* output) {
    CudaBackend& transforms = stream_->backend;
    const auto is_staged = [&](const void* array) {
        return memory_.size() <= most_staged_bytes && !GPU::isMemoryPinned(array);
    };
    const bool stages_input = is_staged(input);
    const bool stages_output = is_staged(output);
    for (Slot& slot : slots_) {
        slot.undelivered = {};  // A run that failed may have left some.
        slot.uploaded.mark(transforms);
    }
    slots_.front().uploaded.hold_up(uploads_);

    size_t piece = 0;
    for_each_batch(layout_, signals_, input, output, [&](const std::byte* from, std::byte* to, size_t count) {
        Slot& slot = slots_[piece++ % slots_.size()];
        deliver(slot);
        upload(slot, from, count * layout_.input_bytes(), stages_input);
        slot.uploaded.hold_up(transforms);
        slot.downloaded.hold_up(transforms);
        plan_->run(slot.input, slot.output, count);
        slot.transformed.mark(transforms);
        download(slot, to, count * layout_.output_bytes(), stages_output);
    });
    for (Slot& slot : slots_) {
        deliver(slot);
        slot.downloaded.hold_up(transforms);
    }
}

}  // namespace corral::cuda
