#include "reconstruction_cuda/gpu.h"

#include <stdexcept>

#include "backend/selection.h"
#include "cuda/check.h"
#include "cuda/xmipp/handles.h"

using corral::cuda::check;

int GPU::getDeviceCount() { return corral::gpu_count(); }

// Opening a GPU makes it the current one, or says why it cannot be used.
void GPU::setDevice(int device) { corral::open_gpu(device); }

void GPU::set() {
    setDevice(device_);
    if (!isSet()) myStreamCreate(stream_);
    updateMemoryInfo();
}

const myStreamHandle& GPU::handle() const {
    if (!isSet()) throw std::logic_error("call set() before using a GPU");
    return stream_;
}

void GPU::synch() const { corral::xmipp::backend_of(handle()).wait(); }

void GPU::synchAll() const {
    synch();
    check(cudaDeviceSynchronize(), "running queued work");
}

void GPU::updateMemoryInfo() {
    corral::xmipp::backend_of(handle()).make_current();
    size_t free = 0;
    size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "querying free memory");
    recordMemory(free, total);
}

void GPU::pinMemory(const void* memory, size_t bytes, unsigned flags) {
    if (!isMemoryPinned(memory)) check(cudaHostRegister(const_cast<void*>(memory), bytes, flags), "pinning memory");
}

void GPU::unpinMemory(const void* memory) {
    if (isMemoryPinned(memory)) check(cudaHostUnregister(const_cast<void*>(memory)), "unpinning memory");
}

bool GPU::isMemoryPinned(const void* memory) {
    cudaPointerAttributes attributes{};
    check(cudaPointerGetAttributes(&attributes, memory), "examining a pointer");
    return attributes.type == cudaMemoryTypeHost;
}
