#pragma once

#include <complex>
#include <cstddef>
#include <memory>
#include <utility>

// The types that Xmipp's correlation header works with. This file needs neither the CUDA toolkit nor more than C++11.

namespace corral {  // NOLINT(modernize-concat-nested-namespaces)
namespace xmipp {
struct Stream;
struct Plans;
}  // namespace xmipp
}  // namespace corral

/// Copies share the stream, which ends with the last of them.
struct myStreamHandle {
    void* ptr = nullptr;  ///< to a cudaStream_t
    std::shared_ptr<corral::xmipp::Stream> owned;

    void clear() { *this = myStreamHandle(); }
};

/// Planned on first use, and again when the sizes or the stream change.
struct mycufftHandle {
    void* ptr = nullptr;  ///< not null once there is a plan
    std::shared_ptr<corral::xmipp::Plans> owned;

    void clear() { *this = mycufftHandle(); }
};

/// On the current GPU. Calls that take no stream wait for it.
void myStreamCreate(myStreamHandle& myStream);

void gpuMalloc(void** d_data, size_t bytes);
void gpuFree(void* d_data) noexcept;
/// Pinned host memory.
void cpuMalloc(void** h_data, size_t bytes);
void cpuFree(void* h_data) noexcept;

namespace corral {  // NOLINT(modernize-concat-nested-namespaces)
namespace xmipp {

/// The sizes of a GpuMultidimArrayAtGpu: Ndim arrays of Xdim x Ydim x Zdim, x fastest.
struct ArraySizes {
    size_t Xdim = 0, Ydim = 0, Zdim = 0, Ndim = 0;
    size_t yxdim = 0, zyxdim = 0, nzyxdim = 0;
};

ArraySizes array_sizes(size_t x, size_t y, size_t z, size_t n, size_t element_bytes);
void require_same_sizes(const char* operation, const ArraySizes& one, const ArraySizes& other);
void require_image(const ArraySizes& array, size_t n);
/// In any direction. Without a stream, it is done on return.
void copy_bytes(void* to, const void* from, size_t bytes, myStreamHandle* stream);
void wait_for(myStreamHandle& stream);

}  // namespace xmipp
}  // namespace corral

/// An array that owns its device memory. A copy of it has memory of its own.
template <typename T>
class GpuMultidimArrayAtGpu : public corral::xmipp::ArraySizes {
public:
    T* d_data = nullptr;

    GpuMultidimArrayAtGpu() = default;
    GpuMultidimArrayAtGpu(size_t x, size_t y = 1, size_t z = 1, size_t n = 1) { resize(x, y, z, n); }
    GpuMultidimArrayAtGpu(const GpuMultidimArrayAtGpu& other) : GpuMultidimArrayAtGpu() { other.copyGpuToGpu(*this); }
    GpuMultidimArrayAtGpu(GpuMultidimArrayAtGpu&& other) noexcept { swap(other); }
    GpuMultidimArrayAtGpu& operator=(GpuMultidimArrayAtGpu other) noexcept {
        swap(other);
        return *this;
    }
    ~GpuMultidimArrayAtGpu() { clear(); }

    /// The values survive only if their number stays the same.
    void resize(size_t x, size_t y = 1, size_t z = 1, size_t n = 1) {
        const ArraySizes wanted = corral::xmipp::array_sizes(x, y, z, n, sizeof(T));
        if (wanted.nzyxdim != nzyxdim) {
            clear();
            void* memory = nullptr;
            gpuMalloc(&memory, wanted.nzyxdim * sizeof(T));
            d_data = static_cast<T*>(memory);
        }
        sizes() = wanted;
    }
    template <typename U>
    void resize(const GpuMultidimArrayAtGpu<U>& like) {
        resize(like.Xdim, like.Ydim, like.Zdim, like.Ndim);
    }

    bool isEmpty() const { return d_data == nullptr; }
    void clear() noexcept {
        gpuFree(d_data);
        d_data = nullptr;
        sizes() = ArraySizes();
    }

    void copyToGpu(const T* host) { copy(d_data, host, nzyxdim, nullptr); }
    void copyToGpuStream(const T* host, myStreamHandle& myStream) { copy(d_data, host, nzyxdim, &myStream); }
    void copyToCpu(T* host) const { copy(host, d_data, nzyxdim, nullptr); }

    /// Fills array `n` alone.
    void fillImageToGpu(const T* host, size_t n = 0) { copy(image(n), host, zyxdim, nullptr); }
    void fillImageToGpuStream(const T* host, myStreamHandle& myStream, size_t n = 0) {
        copy(image(n), host, zyxdim, &myStream);
    }

    /// An empty `dest` is given this array's sizes; any other must have them.
    void copyGpuToGpu(GpuMultidimArrayAtGpu& dest) const { copy_to(dest, nullptr); }
    void copyGpuToGpuStream(GpuMultidimArrayAtGpu& dest, myStreamHandle& myStream) const { copy_to(dest, &myStream); }

    /// From float to its half spectrum, which is sized here. Not normalised. `useCallback` must be false.
    template <typename U>
    void fftStream(GpuMultidimArrayAtGpu<U>& fourierTransform, mycufftHandle& myhandle, myStreamHandle& myStream,
                   bool useCallback, GpuMultidimArrayAtGpu<std::complex<float>>& other);
    /// The reverse, into an array that has its sizes already. It destroys the spectrum.
    template <typename U>
    void ifftStream(GpuMultidimArrayAtGpu<U>& realSpace, mycufftHandle& myhandle, myStreamHandle& myStream,
                    bool useCallback, GpuMultidimArrayAtGpu<std::complex<float>>& other);

private:
    ArraySizes& sizes() { return *this; }
    void swap(GpuMultidimArrayAtGpu& other) noexcept {
        std::swap(sizes(), other.sizes());
        std::swap(d_data, other.d_data);
    }
    T* image(size_t n) {
        corral::xmipp::require_image(*this, n);
        return d_data + n * zyxdim;
    }
    static void copy(T* to, const T* from, size_t count, myStreamHandle* stream) {
        corral::xmipp::copy_bytes(to, from, count * sizeof(T), stream);
    }
    void copy_to(GpuMultidimArrayAtGpu& dest, myStreamHandle* stream) const {
        if (dest.isEmpty()) dest.resize(*this);
        corral::xmipp::require_same_sizes("copyGpuToGpu", *this, dest);
        copy(dest.d_data, d_data, nzyxdim, stream);
    }
};

template <>
template <>
void GpuMultidimArrayAtGpu<float>::fftStream(GpuMultidimArrayAtGpu<std::complex<float>>& fourierTransform,
                                             mycufftHandle& myhandle, myStreamHandle& myStream, bool useCallback,
                                             GpuMultidimArrayAtGpu<std::complex<float>>& other);
template <>
template <>
void GpuMultidimArrayAtGpu<std::complex<float>>::ifftStream(GpuMultidimArrayAtGpu<float>& realSpace,
                                                            mycufftHandle& myhandle, myStreamHandle& myStream,
                                                            bool useCallback,
                                                            GpuMultidimArrayAtGpu<std::complex<float>>& other);

/// Ndim row-major 3 x 3 matrices in d_data, and room for them in pinned h_data. New ones are identities in both.
template <typename T>
class TransformMatrix : public GpuMultidimArrayAtGpu<T> {
public:
    T* h_data = nullptr;

    TransformMatrix() = default;
    TransformMatrix(myStreamHandle& myStream, size_t n) : TransformMatrix() { resize(myStream, n); }
    TransformMatrix(const TransformMatrix&) = delete;
    TransformMatrix& operator=(const TransformMatrix&) = delete;
    ~TransformMatrix() { clear(); }

    void resize(myStreamHandle& myStream, size_t n) {
        if (n != this->Ndim) {
            clear();
            void* memory = nullptr;
            cpuMalloc(&memory, corral::xmipp::array_sizes(3, 3, 1, n, sizeof(T)).nzyxdim * sizeof(T));
            h_data = static_cast<T*>(memory);
            GpuMultidimArrayAtGpu<T>::resize(3, 3, 1, n);
        }
        initialize(myStream);
    }

    void initialize(myStreamHandle& myStream) {
        corral::xmipp::wait_for(myStream);  // A queued copy may yet write to h_data.
        for (size_t i = 0; i < this->nzyxdim; ++i) h_data[i] = i % 9 % 4 == 0 ? 1 : 0;
        this->copyToGpuStream(h_data, myStream);
        corral::xmipp::wait_for(myStream);
    }

    void clear() noexcept {
        GpuMultidimArrayAtGpu<T>::clear();
        cpuFree(h_data);
        h_data = nullptr;
    }

    void copyMatrix(TransformMatrix& dest, myStreamHandle& myStream) const {
        if (dest.isEmpty()) dest.resize(myStream, this->Ndim);
        this->copyGpuToGpuStream(dest, myStream);
    }
    /// h_data is ready once the stream is.
    void copyMatrixToCpu(myStreamHandle& myStream) {
        corral::xmipp::copy_bytes(h_data, this->d_data, this->nzyxdim * sizeof(T), &myStream);
    }
};
