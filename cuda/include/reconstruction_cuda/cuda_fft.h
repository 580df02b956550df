#pragma once

#include <memory>

#include "core/xmipp_error.h"
#include "data/aft.h"
#include "gpu.h"

/// As cufft.h has it, which clients need not include.
using cufftHandle = int;

namespace corral {  // NOLINT(modernize-concat-nested-namespaces)
namespace cuda {
class FftPipeline;
}
}  // namespace corral

/// Batched real transforms on cuFFT; docs/xmipp-interface.md describes them. T is float or double.
template <typename T>
class CudaFFT : public AFT<T> {
public:
    CudaFFT();
    ~CudaFFT() override;

    /// It takes no more device memory than estimateTotalBytes().
    void init(const HW& gpu, const FFTSettings<T>& settings, bool reuse = true) override;
    void release() final;
    size_t estimatePlanBytes(const FFTSettings<T>& settings) override;

    /// Host arrays. Uploads, transforms and downloads overlap, and are over once the GPU's stream is.
    using AFT<T>::fft;
    using AFT<T>::ifft;
    std::complex<T>* fft(const T* h_in, std::complex<T>* h_out) override;
    T* ifft(const std::complex<T>* h_in, T* h_out) override;

    /// A plan for one batch on the GPU's stream, for the caller to release.
    static cufftHandle* createPlan(const GPU& gpu, const FFTSettings<T>& settings);
    static void release(cufftHandle* plan);
    /// One batch in device memory. An inverse destroys its input.
    static std::complex<T>* fft(cufftHandle plan, T* d_inOut);
    static std::complex<T>* fft(cufftHandle plan, const T* d_in, std::complex<T>* d_out);
    static T* ifft(cufftHandle plan, std::complex<T>* d_inOut);
    static T* ifft(cufftHandle plan, const std::complex<T>* d_in, T* d_out);

    /// Times sizes whose number of elements is up to `sigPercChange` per cent larger or, with `crop`, smaller, in
    /// batches that leave `reserveBytes` of the GPU's last recorded free memory. Returns the quickest for the caller to
    /// delete, or null if there is none.
    static FFTSettings<T>* findOptimal(const GPU& gpu, const FFTSettings<T>& settings, size_t reserveBytes,
                                       bool squareOnly, int sigPercChange, bool crop, bool verbose);
    /// Lowers the batch until the data and the plan fit.
    static FFTSettings<T> findMaxBatch(const FFTSettings<T>& settings, size_t maxBytes);
    static FFTSettings<T> findOptimalSizeOrMaxBatch(GPU& gpu, const FFTSettings<T>& settings, size_t reserveBytes,
                                                    bool squareOnly, int sigPercChange, bool crop, bool verbose);

private:
    std::unique_ptr<corral::cuda::FftPipeline> pipeline_;
};
