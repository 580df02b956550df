#include "cpu/alignment/band_transform.h"

#include <fftw3.h>

#include <algorithm>

#include "cpu/fftw_plan.h"

namespace corral::cpu {
namespace {
using namespace alignment;

/// Transforms only the rows that hold pixels, then only the columns that are wanted.
class PrunedFft final : public BandTransform {
public:
    PrunedFft(CpuBackend& backend, Shape shape, SpectrumLayout layout)
        : shape_(shape),
          layout_(layout),
          line_(backend, layout.period),
          column_(backend, layout.period),
          columns_(backend, pitch() * layout.columns()) {
        line_.zero();
        columns_.zero();
        const std::scoped_lock lock(fftw_planner_mutex());
        // Measured plans would differ between runs, and so would their rounding.
        row_plan_ = fftwf_plan_dft_r2c_1d(layout.period, line_.data(), fftw(column_.data()), FFTW_ESTIMATE);
        column_plan_ =
            fftwf_plan_dft_1d(layout.period, fftw(columns_.data()), fftw(column_.data()), FFTW_FORWARD, FFTW_ESTIMATE);
    }
    PrunedFft(const PrunedFft&) = delete;
    PrunedFft& operator=(const PrunedFft&) = delete;

    ~PrunedFft() override {
        const std::scoped_lock lock(fftw_planner_mutex());
        fftwf_destroy_plan(row_plan_);
        fftwf_destroy_plan(column_plan_);
    }

    size_t scratch_bytes() const override { return 0; }

    void run(ImagesView<const float> images, std::byte* /*scratch*/, Complex* spectra) override {
        for (size_t i = 0; i < images.count; ++i) transform(images.image(i), spectra + i * layout_.size());
    }

private:
    static fftwf_complex* fftw(Complex* values) { return reinterpret_cast<fftwf_complex*>(values); }
    /// Keeps every column aligned as the plan expects, and successive columns in different cache sets.
    size_t pitch() const { return round_up(layout_.period, 16) + 8; }
    int wrapped(int offset) const { return offset < 0 ? offset + layout_.period : offset; }

    void transform(const float* image, Complex* spectrum) {
        const int centre = shape_.width / 2;
        const Complex* transformed = column_.data();
        for (int y = 0; y < shape_.height; ++y, image += shape_.width) {
            std::copy(image + centre, image + shape_.width, line_.data());
            std::copy(image, image + centre, line_.data() + layout_.period - centre);
            fftwf_execute(row_plan_);
            Complex* across = columns_.data() + wrapped(y - shape_.height / 2);
            for (int kx = 0; kx <= layout_.reach; ++kx) across[kx * pitch()] = transformed[kx];
        }
        for (int kx = 0; kx <= layout_.reach; ++kx) {
            fftwf_execute_dft(column_plan_, fftw(columns_.data() + kx * pitch()), fftw(column_.data()));
            for (int ky = -layout_.reach; ky <= layout_.reach; ++ky)
                spectrum[layout_.index(kx, ky)] = transformed[wrapped(ky)];
        }
    }

    Shape shape_;
    SpectrumLayout layout_;
    Buffer<float> line_;
    Buffer<Complex> column_;
    Buffer<Complex> columns_;
    fftwf_plan row_plan_;
    fftwf_plan column_plan_;
};

}  // namespace

std::unique_ptr<BandTransform> plan_band_transform(CpuBackend& backend, Shape shape, SpectrumLayout layout) {
    return std::make_unique<PrunedFft>(backend, shape, layout);
}

}  // namespace corral::cpu
