#pragma once

#include <cassert>
#include <complex>
#include <memory>
#include <type_traits>

#include "backend/backend.h"
#include "core/image_view.h"

namespace corral {

/// The sides of one signal, x fastest. Its rank is 3 if z > 1, else 2 if y > 1, else 1.
struct Extent {
    int x = 0;
    int y = 1;
    int z = 1;

    size_t elements() const { return static_cast<size_t>(x) * y * z; }
    int rank() const { return z > 1 ? 3 : (y > 1 ? 2 : 1); }
    bool operator==(const Extent&) const = default;
};

inline Extent extent_of(Shape shape) { return {shape.width, shape.height}; }
inline Shape spectrum_shape(Shape real) { return {real.width / 2 + 1, real.height}; }

enum class FftDirection { forward, inverse };

/// Real signals and their half spectra, of x / 2 + 1 values to a row with frequency 0 first. The forward transform
/// has the negative exponent. Neither direction is normalised: a round trip multiplies by x y z.
struct FftLayout {
    Extent size;       ///< of the real signal, for an inverse too
    size_t batch = 1;  ///< signals that are transformed at a time
    FftDirection direction = FftDirection::forward;
    bool in_place = false;       ///< if set, real rows are as long in bytes as the spectrum's
    Extent padding = {0, 0, 0};  ///< unused reals at the end of each axis, when out of place
    bool double_precision = false;
    /// Neighbouring reals are one complex value, and the spectrum is the whole one of those, x / 2 to a row. A round
    /// trip multiplies by x y z / 2. It needs an even x, and `in_place`.
    bool packed = false;

    Extent spectrum() const { return {size.x / 2 + (packed ? 0 : 1), size.y, size.z}; }
    Extent real_storage() const;
    /// As the libraries see them: complex values if packed.
    Extent transformed() const { return packed ? spectrum() : size; }
    Extent signal_storage() const { return packed ? spectrum() : real_storage(); }
    Extent input_storage() const { return direction == FftDirection::forward ? signal_storage() : spectrum(); }
    Extent output_storage() const { return direction == FftDirection::forward ? spectrum() : signal_storage(); }
    size_t real_bytes() const { return real_storage().elements() * scalar_bytes(); }
    size_t spectrum_bytes() const { return spectrum().elements() * 2 * scalar_bytes(); }
    size_t input_bytes() const { return direction == FftDirection::forward ? real_bytes() : spectrum_bytes(); }
    size_t output_bytes() const { return direction == FftDirection::forward ? spectrum_bytes() : real_bytes(); }
    size_t scalar_bytes() const { return double_precision ? sizeof(double) : sizeof(float); }
};

/// The least size from `least` on whose prime factors are 2, 3, 5 and 7, and which is even: both libraries' fast path.
int fast_fft_size(int least);

/// What a backend implements. Fft is the way to use it.
class FftPlan {
public:
    /// Throws InputError for a layout that describes no transform.
    explicit FftPlan(const FftLayout& layout);
    FftPlan(const FftPlan&) = delete;
    FftPlan& operator=(const FftPlan&) = delete;
    virtual ~FftPlan() = default;

    const FftLayout& layout() const { return layout_; }
    void run(const void* input, void* output, size_t count);

private:
    /// `count` is at most the layout's batch.
    virtual void run_batch(void* input, void* output, size_t count) = 0;

    FftLayout layout_;
};

/// Transforms any number of signals in device memory, a batch at a time. T is float or double.
template <typename T>
class Fft {
public:
    Fft(Backend& backend, FftLayout layout) {
        layout.double_precision = std::is_same_v<T, double>;
        plan_ = backend.plan_fft(layout);
    }

    void forward(const T* signals, std::complex<T>* spectra, size_t count) {
        assert(plan_->layout().direction == FftDirection::forward);
        plan_->run(signals, spectra, count);
    }

    /// Destroys the spectra.
    void inverse(std::complex<T>* spectra, T* signals, size_t count) {
        assert(plan_->layout().direction == FftDirection::inverse);
        plan_->run(spectra, signals, count);
    }

private:
    std::unique_ptr<FftPlan> plan_;
};

}  // namespace corral
