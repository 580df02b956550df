#include "alignment/harmonics.h"

#include <Eigen/Core>
#include <algorithm>

#include "alignment/oversampler.h"
#include "backend/selection.h"
#include "core/parallel.h"

namespace corral::alignment {
namespace {

/// Samples on half a turn; the other half follows from the spectrum's symmetry.
constexpr int angles = 64;

/// Takes samples at those angles to the cosine and sine of every second order, from `first_order` on.
Eigen::MatrixXf series_matrix(int first_order) {
    Eigen::MatrixXf matrix(angles, Harmonics::orders);
    for (int column = 0; column < Harmonics::orders; column += 2)
        for (int i = 0; i < angles; ++i) {
            const int order = first_order + column;
            const Complex harmonic = unit_phase(static_cast<float>(order * i) / (2 * angles));
            const float scale = (order == 0 ? 1.F : 2.F) / angles;
            matrix(i, column) = scale * harmonic.re;
            matrix(i, column + 1) = scale * harmonic.im;
        }
    return matrix;
}

class Expansion {
public:
    Expansion() {
        for (int i = 0; i < angles; ++i) directions_.push_back(unit_phase(static_cast<float>(i) / (2 * angles)));
    }

    void expand(const Complex* spectrum, SpectrumLayout layout, size_t reference, Harmonics& out) const {
        const int radii = out.radii();
        Eigen::MatrixXf real(radii, angles);
        Eigen::MatrixXf imaginary(radii, angles);
        for (int i = 0; i < angles; ++i)
            for (int r = 0; r < radii; ++r) {
                const Complex at = oversampling * Harmonics::radius(r) * directions_[i];
                const Complex value = SpectrumPoint(at.re, at.im).sample(spectrum, layout).value;
                real(r, i) = value.re;
                imaginary(r, i) = value.im;
            }
        const Eigen::MatrixXf even = real * even_;
        const Eigen::MatrixXf odd = imaginary * odd_;
        for (int order = 0; order < Harmonics::orders; ++order)
            std::copy_n((order % 2 == 0 ? even : odd).col(order - order % 2).data(), 2 * radii,
                        out.values.data() + order * out.per_order + reference * 2 * radii);
        for (int ring = 1; ring < out.rings; ++ring) {
            const int r = Harmonics::radii_for(ring);
            out.ring_power[reference * out.rings + ring] =
                (real.row(r).squaredNorm() + imaginary.row(r).squaredNorm()) / angles;
        }
    }

private:
    std::vector<Complex> directions_;
    Eigen::MatrixXf even_ = series_matrix(0);
    Eigen::MatrixXf odd_ = series_matrix(1);
};

/// Moves the rows that are kept to the front.
void keep_rows(float* rows, size_t length, const std::vector<size_t>& kept) {
    for (size_t i = 0; i < kept.size(); ++i)
        if (kept[i] != i) std::copy_n(rows + kept[i] * length, length, rows + i * length);
}

}  // namespace

Harmonics::Harmonics(const ImageSource& references, int band_rings, float mask_radius)
    : rings(std::min(band_rings, most_rings)),
      per_order(references.size() * 2 * radii()),
      values(orders * per_order),
      covariances(orders),
      ring_power(references.size() * rings) {
    const auto cpu = open_cpu();
    Crew crew({cpu.get()}, references.shape());
    const Oversampler oversampler(crew, references.shape(), rings, mask_radius);
    const Expansion expansion;
    const auto task = [&](Worker& worker, Arena& arena, size_t count) -> Crew::Job {
        const SpectraView spectra{arena.take<Complex>(count * oversampler.layout().size()), oversampler.layout()};
        return [&, spectra, oversample = oversampler.prepare(worker, arena, count)](const Batch& batch) {
            oversample(cleaned(worker, batch, Subject::references), spectra.data);
            for (size_t i = 0; i < batch.count; ++i)
                expansion.expand(spectra.of(i), spectra.layout, batch.first + i, *this);
        };
    };
    crew.run_on_every_device({references}, task, mask_radius);

    for (size_t i = 0; i < references.size(); ++i) {
        const auto power = std::span(ring_power).subspan(i * rings, rings);
        (std::ranges::max(power) > 0 ? usable : blank).push_back(i);
    }
    keep_rows(ring_power.data(), rings, usable);
    parallel_for(orders, [&](size_t order) {
        keep_rows(values.data() + order * per_order, size_t{2} * radii(), usable);
        const auto count = static_cast<Eigen::Index>(usable.size());
        const Eigen::Map<const Eigen::MatrixXf> all(profiles(static_cast<int>(order)), radii(), 2 * count);
        covariances[order].resize(static_cast<size_t>(radii()) * radii());
        Eigen::Map<Eigen::MatrixXf> covariance(covariances[order].data(), radii(), radii());
        covariance.noalias() = all * all.transpose() / std::max<float>(1, static_cast<float>(count));
    });
}

}  // namespace corral::alignment
