#pragma once

#include <complex>

#include "backend/complex.h"
#include "core/image_view.h"

// Products of the spectra of whole images.

namespace corral::convolution {

/// Multiplies spectra, in place, by the conjugate of the taps' spectrum and by `scale`.
struct Modulation {
    ImagesView<Complex> spectra;
    const Complex* taps = nullptr;
    float scale = 1;
    /// Null for half spectra. For packed ones, exp(2 pi i x / width) for each column.
    const Complex* shifts = nullptr;

    /// Call it for each place in these rows. A packed spectrum is done in mirrored pairs.
    HOST_DEVICE int rows() const { return shifts == nullptr ? spectra.shape.height : spectra.shape.height / 2 + 1; }

    HOST_DEVICE void apply(size_t image, int x, int y) const {
        const auto [width, height] = spectra.shape;
        Complex* spectrum = spectra.image(image);
        const size_t at = static_cast<size_t>(y) * width + x;
        if (shifts == nullptr) {
            spectrum[at] = scale * conjugate_times(taps[at], spectrum[at]);
            return;
        }
        const size_t mirror = static_cast<size_t>(y == 0 ? 0 : height - y) * width + (x == 0 ? 0 : width - x);
        if (mirror < at) return;
        const Unpacked data(spectrum[at], spectrum[mirror]);
        const Unpacked filter(taps[at], taps[mirror]);
        // An odd tap under an odd output reaches the even pixel of the next pair, hence the shift.
        const Complex even = conjugate_times(filter.even, data.even) + conjugate_times(filter.odd, data.odd);
        const Complex odd = conjugate_times(filter.even, data.odd) + conjugate_times(filter.odd, data.even) * shifts[x];
        spectrum[mirror] = scale / 4 * Complex{even.re + odd.im, odd.re - even.im};
        spectrum[at] = scale / 4 * Complex{even.re - odd.im, odd.re + even.im};
    }

private:
    /// Twice the spectra of the even and of the odd columns, at one frequency.
    struct Unpacked {
        Complex even;
        Complex odd;

        HOST_DEVICE Unpacked(Complex value, Complex mirrored)
            : even{value.re + mirrored.re, value.im - mirrored.im},
              odd{value.im + mirrored.im, mirrored.re - value.re} {}
    };
};

}  // namespace corral::convolution
