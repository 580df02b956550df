#include "backend/correlation.h"

#include <fmt/core.h>

#include <algorithm>

#include "backend/correlation_kernels.h"
#include "backend/image_kernels.h"
#include "core/error.h"

namespace corral {
namespace {

const Complex* as_complex(const std::complex<float>* values) { return reinterpret_cast<const Complex*>(values); }
Complex* as_complex(std::complex<float>* values) { return reinterpret_cast<Complex*>(values); }

enum class Order { first, second };

template <typename T>
Operand<T> operand(ImagesView<const T> images, Order order, size_t results) {
    if (images.data == nullptr || images.count == 0 || results % images.count != 0)
        throw InputError(fmt::format("a batch of {} images cannot serve {} correlations", images.count, results));
    return {images, static_cast<unsigned>(order == Order::first ? results / images.count : 1)};
}

SpectrumPairs pair_up(Spectra first, Spectra second, Shape real, size_t results, size_t batch) {
    if (first.shape != spectrum_shape(real) || second.shape != spectrum_shape(real))
        throw InputError(fmt::format("the spectra are {} and {}, but those of {} images are {}", to_string(first.shape),
                                     to_string(second.shape), to_string(real), to_string(spectrum_shape(real))));
    if (results > batch) throw InputError(fmt::format("{} correlations exceed the planned {}", results, batch));
    return {operand<Complex>({as_complex(first.data), first.shape, first.count}, Order::first, results),
            operand<Complex>({as_complex(second.data), second.shape, second.count}, Order::second, results), 0,
            static_cast<unsigned>(results)};
}

/// One axis of a shift search.
struct SearchAxis {
    int zero_lag;  ///< from -2 to 0
    int reach;

    SearchAxis(int size, int padded, int reach_px)
        : zero_lag(padded_origin(size, padded, Orientation::upright) +
                   padded_origin(size, padded, Orientation::reversed_about_centre) - padded),
          reach(std::min({reach_px, (padded - 1) / 2, padded + zero_lag})) {}

    int lags() const { return 2 * (reach - zero_lag) + 1; }
};

Shape lags_searched(Shape image, Shape padded, int reach_px) {
    if (reach_px < 0) throw InputError(fmt::format("the largest shift is {}; it cannot be negative", reach_px));
    if (padded.width < image.width || padded.height < image.height)
        throw InputError(fmt::format("images of {} cannot be padded to {}", to_string(image), to_string(padded)));
    const Shape lags{SearchAxis(image.width, padded.width, reach_px).lags(),
                     SearchAxis(image.height, padded.height, reach_px).lags()};
    return lags.width <= padded.width && lags.height <= padded.height ? lags : padded;
}

/// The inverse transform along the radius, at the one lag where each ring meets its like: the last, after reversal.
std::vector<std::complex<float>> ring_phases(Shape polar, PolarForm form) {
    std::vector<std::complex<float>> phases(polar.height, 1 / static_cast<float>(polar.width));
    if (form == PolarForm::rings) return phases;
    for (int row = 0; row < polar.height; ++row) {
        const Position unit = unit_vector(-static_cast<float>(row) / static_cast<float>(polar.height));
        phases[row] = std::complex(unit.x, unit.y) / static_cast<float>(polar.pixels());
    }
    return phases;
}

}  // namespace

CircularConvolution::CircularConvolution(Backend& backend, Shape shape, Shape lags, size_t batch)
    : shape_(shape), lags_(lags), batch_(batch), kernels_(backend.correlation_kernels()) {
    const auto fits = [](int kept, int size) { return kept % 2 == 1 && kept <= size; };
    if (shape.width < 1 || shape.height < 1 || batch < 1 ||
        (lags != shape && !(fits(lags.width, shape.width) && fits(lags.height, shape.height))))
        throw InputError(
            fmt::format("cannot keep {} lags of {} images of {}", to_string(lags), batch, to_string(shape)));
    fused_ = kernels_->plan_fused(shape, lags, batch);
    if (fused_) return;
    chunk_ = std::clamp<size_t>(kernels_->chunk_bytes() / (shape.pixels() * sizeof(float)), 1, batch);
    inverse_.emplace(backend, FftLayout{extent_of(shape), chunk_, FftDirection::inverse});
    products_ = Buffer<std::complex<float>>(backend, chunk_ * spectrum_shape(shape).pixels());
    if (lags != shape) uncropped_ = Buffer<float>(backend, chunk_ * shape.pixels());
}

CircularConvolution::~CircularConvolution() = default;

void CircularConvolution::run(Spectra first, Spectra second, float* results, size_t count) {
    if (count == 0) return;
    SpectrumPairs pairs = pair_up(first, second, shape_, count, batch_);
    if (fused_) {
        fused_->run(pairs, results);
        return;
    }
    for (; pairs.begin < count; pairs.begin += pairs.count) {
        pairs.count = std::min(chunk_, count - pairs.begin);
        const ImagesView<float> kept{results + pairs.begin * lags_.pixels(), lags_, pairs.count};
        kernels_->multiply(pairs, 1 / static_cast<float>(shape_.pixels()), as_complex(products_.data()));
        inverse_->inverse(products_.data(), lags_ == shape_ ? kept.data : uncropped_.data(), pairs.count);
        if (lags_ != shape_) kernels_->crop_lags({uncropped_.data(), shape_, pairs.count}, kept);
    }
}

ShiftSearch::ShiftSearch(Backend& backend, Shape image, Shape padded, int reach_px, size_t batch)
    : backend_(backend),
      image_(image),
      padded_(padded),
      reach_px_(reach_px),
      convolution_(backend, padded, lags_searched(image, padded, reach_px), batch),
      products_(backend, batch * convolution_.lags().pixels()) {}

void ShiftSearch::compose_best(const MaskedImages& references, const MaskedImages& experimental,
                               const MaskOverlap& overlap, const Registration& registration) {
    const size_t count = registration.count;
    if (count == 0) return;
    const auto lags = [&](ImagesView<const float> images, Order order) {
        if (images.shape != padded_ && images.shape != convolution_.lags())
            throw InputError(fmt::format("the side information is {}, but the padded images are {}",
                                         to_string(images.shape), to_string(padded_)));
        return operand(images, order, count);
    };
    const SearchAxis x(image_.width, padded_.width, reach_px_);
    const SearchAxis y(image_.height, padded_.height, reach_px_);
    const ShiftMoves moves{.products = lags({products_.data(), convolution_.lags(), count}, Order::second),
                           .overlap = lags(overlap.areas, Order::first),
                           .reference_sums = lags(references.sums, Order::first),
                           .reference_squares = lags(references.squares, Order::first),
                           .experimental_sums = lags(experimental.sums, Order::second),
                           .experimental_squares = lags(experimental.squares, Order::second),
                           .zero_lag_x = x.zero_lag,
                           .zero_lag_y = y.zero_lag,
                           .reach_x = x.reach,
                           .reach_y = y.reach,
                           .least_area = least_overlap * overlap.mask_area};
    convolution_.run(references.spectra, experimental.spectra, products_.data(), count);
    backend_.correlation_kernels()->make_best_moves(moves, registration);
}

TurnSearch::TurnSearch(Backend& backend, Shape polar, PolarForm form, size_t batch)
    : backend_(backend),
      polar_(polar),
      batch_(batch),
      inverse_(backend, {{polar.width}, batch, FftDirection::inverse}),
      ring_phases_(backend, ring_phases(polar, form)),
      ring_sums_(backend, batch * spectrum_shape(polar).width),
      products_(backend, batch * polar.width) {}

void TurnSearch::compose_best(const PolarImages& references, const PolarImages& experimental,
                              const Registration& registration) {
    if (registration.count == 0) return;
    const SpectrumPairs pairs = pair_up(references.spectra, experimental.spectra, polar_, registration.count, batch_);
    const auto kernels = backend_.correlation_kernels();
    kernels->sum_product_rows(pairs, as_complex(ring_phases_.data()), as_complex(ring_sums_.data()));
    inverse_.inverse(ring_sums_.data(), products_.data(), registration.count);
    kernels->make_best_moves(
        TurnMoves{products_.data(), pairs, as_complex(references.squares), as_complex(experimental.squares), polar_},
        registration);
}

}  // namespace corral
