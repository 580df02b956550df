#include "reconstruction_cuda/cuda_xmipp_utils.h"

#include <fmt/core.h>

#include <limits>

#include "core/error.h"
#include "cuda/check.h"
#include "cuda/xmipp/handles.h"

using corral::cuda::check;
using Real = GpuMultidimArrayAtGpu<float>;
using Spectra = GpuMultidimArrayAtGpu<std::complex<float>>;

void myStreamCreate(myStreamHandle& myStream) {
    int device = 0;
    check(cudaGetDevice(&device), "looking for a GPU");
    myStream.owned = std::make_shared<corral::xmipp::Stream>(device);
    myStream.ptr = static_cast<void*>(&myStream.owned->handle);
}

void gpuMalloc(void** d_data, size_t bytes) {
    check(cudaMalloc(d_data, bytes), fmt::format("allocating {} bytes", bytes).c_str());
}

void cpuMalloc(void** h_data, size_t bytes) {
    check(cudaMallocHost(h_data, bytes), fmt::format("pinning {} bytes", bytes).c_str());
}

// Freeing null would start the driver.
void gpuFree(void* d_data) noexcept {
    if (d_data != nullptr) cudaFree(d_data);
}

void cpuFree(void* h_data) noexcept {
    if (h_data != nullptr) cudaFreeHost(h_data);
}

namespace corral::xmipp {

std::string to_string(const ArraySizes& sizes) {
    return fmt::format("{} x {} x {} x {}", sizes.Xdim, sizes.Ydim, sizes.Zdim, sizes.Ndim);
}

ArraySizes array_sizes(size_t x, size_t y, size_t z, size_t n, size_t element_bytes) {
    const ArraySizes sizes{x, y, z, n, x * y, x * y * z, x * y * z * n};
    const double elements = static_cast<double>(x) * static_cast<double>(y) * static_cast<double>(z);
    constexpr double most_bytes = 0x1p62;
    if (elements > std::numeric_limits<int>::max() ||
        elements * static_cast<double>(n) * static_cast<double>(element_bytes) > most_bytes)
        throw InputError(fmt::format("an array of {} is too large", to_string(sizes)));
    return sizes;
}

void require_same_sizes(const char* operation, const ArraySizes& one, const ArraySizes& other) {
    if (one.Xdim != other.Xdim || one.Ydim != other.Ydim || one.Zdim != other.Zdim || one.Ndim != other.Ndim)
        throw InputError(
            fmt::format("{}: an array is {} where {} is needed", operation, to_string(other), to_string(one)));
}

void require_image(const ArraySizes& array, size_t n) {
    if (n >= array.Ndim) throw InputError(fmt::format("an array of {} has no image {}", to_string(array), n));
}

void copy_bytes(void* to, const void* from, size_t bytes, myStreamHandle* stream) {
    if (bytes == 0) return;
    if (stream != nullptr)
        backend_of(*stream).copy(to, from, bytes);
    else
        check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "copying");
}

void wait_for(myStreamHandle& stream) { backend_of(stream).wait(); }

cuda::CudaBackend& backend_of(const myStreamHandle& stream) {
    if (!stream.owned) throw std::logic_error("the stream was not made by myStreamCreate, or has been cleared");
    return stream.owned->backend;
}

Plans& plans_of(mycufftHandle& handle, const myStreamHandle& stream) {
    if (!handle.owned || handle.owned->stream != stream.owned) {
        if (handle.owned && handle.owned->stream) handle.owned->stream->backend.wait();
        handle.owned = std::make_shared<Plans>();
        handle.owned->stream = stream.owned;
        handle.ptr = handle.owned.get();
    }
    return *handle.owned;
}

namespace {

Fft<float>& fft_of(const Real& signals, FftDirection direction, mycufftHandle& handle, myStreamHandle& stream,
                   bool use_callback) {
    if (use_callback) throw InputError("fftStream and ifftStream have no callback; pass false");
    Plans& plans = plans_of(handle, stream);
    const Extent size{static_cast<int>(signals.Xdim), static_cast<int>(signals.Ydim), static_cast<int>(signals.Zdim)};
    return (direction == FftDirection::forward ? plans.forward : plans.inverse)
        .get({signals.Xdim, signals.Ydim, signals.Zdim, signals.Ndim}, backend_of(stream),
             FftLayout{size, signals.Ndim, direction});
}

}  // namespace
}  // namespace corral::xmipp

template <>
template <>
void Real::fftStream(Spectra& fourierTransform, mycufftHandle& myhandle, myStreamHandle& myStream, bool useCallback,
                     Spectra& /*other*/) {
    auto& fft = corral::xmipp::fft_of(*this, corral::FftDirection::forward, myhandle, myStream, useCallback);
    fourierTransform.resize(Xdim / 2 + 1, Ydim, Zdim, Ndim);
    fft.forward(d_data, fourierTransform.d_data, Ndim);
}

template <>
template <>
void Spectra::ifftStream(Real& realSpace, mycufftHandle& myhandle, myStreamHandle& myStream, bool useCallback,
                         Spectra& /*other*/) {
    corral::xmipp::require_same_sizes("ifftStream",
                                      {realSpace.Xdim / 2 + 1, realSpace.Ydim, realSpace.Zdim, realSpace.Ndim}, *this);
    corral::xmipp::fft_of(realSpace, corral::FftDirection::inverse, myhandle, myStream, useCallback)
        .inverse(d_data, realSpace.d_data, Ndim);
}
