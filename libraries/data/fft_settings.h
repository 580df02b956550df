#pragma once

#include <complex>

#include "data/dimensions.h"

/// A transform of n real signals, `batch` at a time. The sizes are those of the real side, for an inverse too.
/// Names that begin with s are about that side, and those that begin with f about the half spectra.
template <typename T>
class FFTSettings {
public:
    explicit FFTSettings(size_t x, size_t y = 1, size_t z = 1, size_t n = 1, size_t batch = 1, bool isInPlace = false,
                         bool isForward = true)
        : FFTSettings(Dimensions(x, y, z, n), batch, isInPlace, isForward) {}
    /// In place, real rows are padded to the length of the spectrum's, and the caller's padding is dropped.
    explicit FFTSettings(const Dimensions& real, size_t batch = 1, bool isInPlace = false, bool isForward = true)
        : real_(isInPlace ? Dimensions(real.x(), real.y(), real.z(), real.n(), 2 - real.x() % 2) : real),
          batch_(batch),
          in_place_(isInPlace),
          forward_(isForward) {}

    Dimensions sDim() const { return real_; }
    Dimensions fDim() const { return Dimensions(real_.x() / 2 + 1, real_.y(), real_.z(), real_.n()); }
    size_t batch() const { return batch_; }
    bool isInPlace() const { return in_place_; }
    bool isForward() const { return forward_; }

    size_t sElemsBatch() const { return real_.xyzPadded() * batch_; }
    size_t sBytesSingle() const { return real_.xyzPadded() * sizeof(T); }
    size_t sBytesBatch() const { return sBytesSingle() * batch_; }
    size_t sBytes() const { return sBytesSingle() * real_.n(); }
    size_t fElemsBatch() const { return fDim().xyz() * batch_; }
    size_t fBytesSingle() const { return fDim().xyz() * sizeof(std::complex<T>); }
    size_t fBytesBatch() const { return fBytesSingle() * batch_; }
    size_t fBytes() const { return fBytesSingle() * real_.n(); }
    size_t maxBytesBatch() const { return sBytesBatch() + (in_place_ ? 0 : fBytesBatch()); }

    FFTSettings createInverse() const { return FFTSettings(real_, batch_, in_place_, !forward_); }
    /// These four drop the caller's padding.
    FFTSettings createSingle() const { return createSubset(1); }
    FFTSettings createBatch() const { return createSubset(batch_); }
    FFTSettings createSubset(size_t n) const { return unpadded(n, n); }
    FFTSettings copyForBatch(size_t batch) const { return unpadded(real_.n(), batch); }

    friend std::ostream& operator<<(std::ostream& stream, const FFTSettings& settings) {
        const Dimensions& real = settings.real_;
        return stream << real.x() << '(' << settings.fDim().x() << ") * " << real.y() << " * " << real.z() << " * "
                      << real.n() << ", batch: " << settings.batch_
                      << ", inPlace: " << (settings.in_place_ ? "yes" : "no")
                      << ", isForward: " << (settings.forward_ ? "yes" : "no");
    }

private:
    FFTSettings unpadded(size_t n, size_t batch) const {
        return FFTSettings(real_.x(), real_.y(), real_.z(), n, batch, in_place_, forward_);
    }

    Dimensions real_;
    size_t batch_;
    bool in_place_;
    bool forward_;
};
