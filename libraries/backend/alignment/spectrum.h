#pragma once

#include <cmath>
#include <cstddef>

#include "backend/complex.h"
#include "core/image_view.h"

namespace corral::alignment {

inline constexpr float two_pi = 6.28318530717958648F;

/// Forms of min and max that compile to one instruction on both backends.
template <typename T>
HOST_DEVICE constexpr T smaller(T a, T b) {
    return b < a ? b : a;
}
template <typename T>
HOST_DEVICE constexpr T larger(T a, T b) {
    return a < b ? b : a;
}

/// exp(2 pi i turns), to about 1e-6. The C library's sine would keep loops from being vectorised.
HOST_DEVICE inline Complex unit_phase(float turns) {
    const float reduced = turns - rintf(turns);
#ifdef __CUDA_ARCH__
    return {__cosf(two_pi * reduced), __sinf(two_pi * reduced)};
#else
    // Taylor series of half the angle, which is at most pi / 2.
    const float x = two_pi / 2 * reduced;
    const float q = x * x;
    const float sine =
        x * (1 + q * (-1.F / 6 + q * (1.F / 120 + q * (-1.F / 5040 + q * (1.F / 362880 - q * (1.F / 39916800))))));
    const float cosine =
        1 + q * (-1.F / 2 + q * (1.F / 24 + q * (-1.F / 720 + q * (1.F / 40320 - q * (1.F / 3628800)))));
    return {1 - 2 * sine * sine, 2 * sine * cosine};
#endif
}

/// The low frequencies of a real image that is centred on the origin and padded with zeros to `period` pixels a side:
/// G(k) = sum of image(x) exp(-2 pi i k.x / period), for kx in 0..reach (fastest) and ky in -reach..reach.
struct SpectrumLayout {
    int period = 0;
    int reach = 0;

    HOST_DEVICE int columns() const { return reach + 1; }
    HOST_DEVICE int rows() const { return 2 * reach + 1; }
    HOST_DEVICE size_t size() const { return static_cast<size_t>(rows()) * columns(); }
    HOST_DEVICE int index(int kx, int ky) const { return (ky + reach) * columns() + kx; }
};

/// Spectra that are interpolated are padded by this factor, and their images divided by `interpolation_taper`.
inline constexpr int oversampling = 2;

/// Frequencies are in cycles per box. The box of a rectangular image is the square of its longer side.
inline int box_of(Shape shape) { return larger(shape.width, shape.height); }

/// The oversampled layout that can be interpolated anywhere in a box's first `rings` rings.
inline SpectrumLayout oversampled_layout(int box, int rings) { return {oversampling * box, oversampling * rings}; }

/// What linear interpolation of a spectrum multiplies its image by, `offset` pixels from the centre.
inline float interpolation_taper(int offset, int period) {
    if (offset == 0) return 1;
    const float half_turns = 0.5F * static_cast<float>(offset) / static_cast<float>(period);
    const float sinc = sinf(two_pi * half_turns) / (two_pi * half_turns);
    return sinc * sinc;
}

struct SpectraView {
    Complex* data = nullptr;
    SpectrumLayout layout;

    HOST_DEVICE Complex* of(size_t image) const { return data + image * layout.size(); }
};

struct SpectrumSample {
    Complex value;
    Complex turning;  ///< the derivative as the point turns about the origin, per radian
};

/// The four values around a point of a spectrum.
struct SpectrumCell {
    Complex corner, right, below, across;
};

HOST_DEVICE inline SpectrumCell cell_at(const Complex* corner, SpectrumLayout layout) {
    return {corner[0], corner[1], corner[layout.columns()], corner[layout.columns() + 1]};
}

/// Bilinear interpolation at (x, y), in cells of a layout, on either half of the plane.
class SpectrumPoint {
public:
    HOST_DEVICE SpectrumPoint(float x, float y) : side_(copysignf(1.F, x)), x_(side_ * x), y_(side_ * y) {}

    HOST_DEVICE int corner(SpectrumLayout layout) const {
        return layout.index(static_cast<int>(floorf(x_)), static_cast<int>(floorf(y_)));
    }

    HOST_DEVICE SpectrumSample blend(const SpectrumCell& cell) const {
        const float across = x_ - floorf(x_);
        const float down = y_ - floorf(y_);
        const Complex along_top = cell.right - cell.corner;
        const Complex twist = cell.across - cell.below - along_top;
        const Complex slope_x = along_top + down * twist;
        const Complex slope_y = cell.below - cell.corner + across * twist;
        const Complex value = cell.corner + across * along_top + down * slope_y;
        const Complex turning = x_ * slope_y - y_ * slope_x;
        return {{value.re, side_ * value.im}, {turning.re, side_ * turning.im}};
    }

    HOST_DEVICE SpectrumSample sample(const Complex* spectrum, SpectrumLayout layout) const {
        return blend(cell_at(spectrum + corner(layout), layout));
    }

private:
    float side_, x_, y_;
};

}  // namespace corral::alignment
