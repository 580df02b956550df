#include "simulation/microscope.h"

#include <cmath>
#include <numbers>

#include "backend/buffer.h"
#include "backend/fft.h"
#include "backend/selection.h"
#include "core/parallel.h"

namespace corral::simulation {

double ctf_value(const Ctf& ctf, double frequency_x, double frequency_y) {
    using std::numbers::pi;
    const double volts = 1000.0 * ctf.voltage_kv;
    const double wavelength = 12.2643247 / std::sqrt(volts * (1 + 0.978466e-6 * volts));
    const double k2 =
        (frequency_x * frequency_x + frequency_y * frequency_y) / (ctf.pixel_angstrom * ctf.pixel_angstrom);
    const double from_u = std::atan2(frequency_y, frequency_x) - ctf.defocus_angle_degrees * pi / 180;
    const double defocus = (ctf.defocus_u_angstrom + ctf.defocus_v_angstrom) / 2.0 +
                           (ctf.defocus_u_angstrom - ctf.defocus_v_angstrom) / 2.0 * std::cos(2 * from_u);
    const double aberration =
        pi / 2 * 1e7 * ctf.spherical_aberration_mm * wavelength * wavelength * wavelength * k2 * k2;
    const double phase = pi * wavelength * defocus * k2 - aberration + ctf.phase_shift_degrees * pi / 180 +
                         std::asin(static_cast<double>(ctf.amplitude_contrast));
    return std::exp(-ctf.b_factor_angstrom2 * k2 / 4) * std::sin(phase);
}

void apply_ctfs(ImagesView<float> images, std::span<const Ctf> ctfs, bool phase_flipped) {
    const Shape shape = images.shape;
    const Shape half = spectrum_shape(shape);
    parallel_ranges(images.count, 64, [&](size_t first, size_t last) {
        const auto cpu = open_cpu(1);
        Fft<float> forward(*cpu, {.size = extent_of(shape)});
        Fft<float> inverse(*cpu, {.size = extent_of(shape), .direction = FftDirection::inverse});
        const Buffer<std::complex<float>> spectrum(*cpu, half.pixels());
        for (size_t i = first; i < last; ++i) {
            forward.forward(images.image(i), spectrum.data(), 1);
            std::complex<float>* value = spectrum.data();
            for (int y = 0; y < half.height; ++y) {
                const double frequency_y =
                    static_cast<double>(2 * y < shape.height ? y : y - shape.height) / shape.height;
                for (int x = 0; x < half.width; ++x) {
                    const double ctf = ctf_value(ctfs[i], static_cast<double>(x) / shape.width, frequency_y);
                    *value++ *=
                        static_cast<float>((phase_flipped ? std::abs(ctf) : ctf) / static_cast<double>(shape.pixels()));
                }
            }
            inverse.inverse(spectrum.data(), images.image(i), 1);
        }
    });
}

}  // namespace corral::simulation
