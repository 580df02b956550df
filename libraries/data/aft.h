#pragma once

#include <complex>

#include "data/fft_settings.h"
#include "data/hw.h"

/// Batched real transforms of host arrays, on any hardware. T is float or double. Neither direction is normalised.
template <typename T>
class AFT {
public:
    AFT() = default;
    AFT(const AFT&) = delete;
    AFT& operator=(const AFT&) = delete;
    virtual ~AFT() = default;

    /// With `reuse`, memory from the last init() is kept if it is large enough.
    virtual void init(const HW& hardware, const FFTSettings<T>& settings, bool reuse = true) = 0;
    virtual void release() = 0;

    virtual size_t estimatePlanBytes(const FFTSettings<T>& settings) = 0;
    virtual size_t estimateTotalBytes(const FFTSettings<T>& settings) {
        return estimatePlanBytes(settings) + settings.maxBytesBatch();
    }

    /// These transform all n signals and return the output, which is ready after the hardware's synch().
    /// An input that is not also the output is left as it was.
    virtual std::complex<T>* fft(const T* in, std::complex<T>* out) = 0;
    virtual T* ifft(const std::complex<T>* in, T* out) = 0;
    virtual std::complex<T>* fft(T* inOut) { return fft(inOut, reinterpret_cast<std::complex<T>*>(inOut)); }
    virtual T* ifft(std::complex<T>* inOut) { return ifft(inOut, reinterpret_cast<T*>(inOut)); }
};
