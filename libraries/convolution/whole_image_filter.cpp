#include "convolution/whole_image_filter.h"

#include <optional>

#include "backend/buffer.h"
#include "backend/fft.h"

namespace corral::convolution {
namespace {

constexpr size_t most_batch_bytes = size_t{64} << 20;

std::vector<Complex> shifts_by_one(int length) {
    std::vector<Complex> shifts;
    for (int x = 0; x < length; ++x) {
        const std::complex<float> shift(std::polar(1.0, 2 * std::numbers::pi * x / length));
        shifts.push_back({shift.real(), shift.imag()});
    }
    return shifts;
}

/// A batch of padded images, which become their spectra and come back in place.
class Batch {
public:
    Batch(Backend& backend, const FftLayout& layout)
        : values_(backend, layout.batch * layout.spectrum().elements()),
          forward_(backend, layout),
          inverse_(backend, inverse_of(layout)),
          layout_(layout) {}

    size_t capacity() const { return layout_.batch; }
    ImagesView<float> images(size_t count) const {
        return {reinterpret_cast<float*>(values_.data()), {layout_.real_storage().x, layout_.size.y}, count};
    }
    ImagesView<Complex> spectra(size_t count) const {
        return {reinterpret_cast<Complex*>(values_.data()), {layout_.spectrum().x, layout_.size.y}, count};
    }
    void forward(size_t count) { forward_.forward(images(count).data, values_.data(), count); }
    void inverse(size_t count) { inverse_.inverse(values_.data(), images(count).data, count); }

private:
    static FftLayout inverse_of(FftLayout layout) {
        layout.direction = FftDirection::inverse;
        return layout;
    }

    Buffer<std::complex<float>> values_;
    Fft<float> forward_;
    Fft<float> inverse_;
    FftLayout layout_;
};

class WholeImageFilter final : public Filter {
public:
    WholeImageFilter(Backend& backend, Shape taps, Shape padded, bool packed)
        : backend_(backend),
          kernels_(backend.convolution_kernels()),
          taps_shape_(taps),
          taps_(backend, taps.pixels()),
          layout_{.size = extent_of(padded), .in_place = true, .packed = packed},
          batch_(std::in_place, backend, layout_),
          spectrum_(backend, layout_.spectrum().elements()),
          scale_((packed ? 2.0F : 1.0F) / static_cast<float>(padded.pixels())) {
        if (packed) shifts_ = Buffer<Complex>(backend, shifts_by_one(layout_.spectrum().x));
    }

    void load(std::span<const float> taps) override {
        reserve(1);
        taps_.upload(taps);
        kernels_->pad(padding_of({taps_.data(), taps_shape_}), 0, batch_->images(1));
        batch_->forward(1);
        backend_.copy(spectrum_.data(), batch_->spectra(1).data, spectrum_.bytes());
    }

    void apply(const Filtering& job) override {
        kernels_->measure_levels(job);
        reserve(std::min(job.images.count, most_batch_bytes / spectrum_.bytes()));
        for (size_t first = 0; first < job.images.count; first += batch_->capacity()) {
            const size_t count = std::min(batch_->capacity(), job.images.count - first);
            kernels_->pad(job, first, batch_->images(count));
            batch_->forward(count);
            kernels_->modulate({batch_->spectra(count), spectrum_.data(), scale_, shifts_.data()});
            batch_->inverse(count);
            kernels_->crop(batch_->images(count), job, first);
        }
    }

private:
    void reserve(size_t images) {
        if (batch_ && images <= batch_->capacity()) return;
        layout_.batch = std::max<size_t>(images, 1);
        batch_.emplace(backend_, layout_);
    }

    Backend& backend_;
    std::unique_ptr<Kernels> kernels_;
    Shape taps_shape_;
    Buffer<float> taps_;
    FftLayout layout_;
    std::optional<Batch> batch_;
    Buffer<Complex> spectrum_;
    Buffer<Complex> shifts_;
    float scale_;
};

}  // namespace

std::unique_ptr<Filter> whole_image_filter(Backend& backend, Shape taps, Shape padded, bool packed) {
    return std::make_unique<WholeImageFilter>(backend, taps, padded, packed);
}

}  // namespace corral::convolution
