#include "cuda/cuda_backend.h"

#include <fmt/core.h>

#include "cuda/check.h"

namespace corral::cuda {

CudaBackend::CudaBackend(int device, unsigned stream_flags) : device_(device) {
    make_current();
    check(cudaStreamCreateWithFlags(&stream_, stream_flags), "creating a stream");
}

CudaBackend::~CudaBackend() {
    host_flag_ = {};
    cudaStreamDestroy(stream_);
}

void CudaBackend::make_current() const { check(cudaSetDevice(device_), "selecting the GPU"); }

cudaStream_t CudaBackend::stream() const {
    make_current();
    return stream_;
}

int CudaBackend::attribute(cudaDeviceAttr which) const {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, device_), "querying the GPU");
    return value;
}

int* CudaBackend::host_flag() {
    if (host_flag_.size() == 0) host_flag_ = Buffer<int>(*this, 1, Memory::staging);
    return host_flag_.data();
}

std::string CudaBackend::name() const {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, device_), "querying the GPU");
    return properties.name;
}

size_t CudaBackend::free_bytes() const {
    make_current();
    size_t free = 0;
    size_t total = 0;
    check(cudaMemGetInfo(&free, &total), "querying free memory");
    return free;
}

std::unique_ptr<Backend> CudaBackend::another_queue() const { return std::make_unique<CudaBackend>(device_); }

void* CudaBackend::allocate(size_t bytes, Memory memory) {
    make_current();
    void* data = nullptr;
    const cudaError_t status = memory == Memory::device ? cudaMalloc(&data, bytes) : cudaMallocHost(&data, bytes);
    if (status != cudaSuccess) check(status, fmt::format("allocating {} MiB", (bytes >> 20) + 1).c_str());
    return data;
}

void CudaBackend::release(void* data, Memory memory) noexcept {
    if (memory == Memory::device)
        cudaFree(data);
    else
        cudaFreeHost(data);
}

void CudaBackend::copy(void* to, const void* from, size_t bytes) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()), "copying");
}

void CudaBackend::zero(void* data, size_t bytes) { check(cudaMemsetAsync(data, 0, bytes, stream()), "clearing"); }

void CudaBackend::wait() { check(cudaStreamSynchronize(stream()), "running queued work"); }

}  // namespace corral::cuda
