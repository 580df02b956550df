#pragma once

#include <memory>

#include "core/xmipp_error.h"
#include "data/aft.h"
#include "data/cpu.h"

/// CudaFFT's twin on FFTW, with as many threads as the CPU object has cores.
template <typename T>
class FFTwT : public AFT<T> {
public:
    FFTwT();
    ~FFTwT() override;

    void init(const HW& cpu, const FFTSettings<T>& settings, bool reuse = true) override;
    void release() final;
    /// FFTW's plans hold no more than tables.
    size_t estimatePlanBytes(const FFTSettings<T>& /*settings*/) override { return 0; }

    using AFT<T>::fft;
    using AFT<T>::ifft;
    std::complex<T>* fft(const T* in, std::complex<T>* out) override;
    T* ifft(const std::complex<T>* in, T* out) override;

private:
    class Engine;
    std::unique_ptr<Engine> engine_;
};
