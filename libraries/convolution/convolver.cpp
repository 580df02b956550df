#include "convolution/convolver.h"

#include <fmt/core.h>

#include <functional>

#include "convolution/non_finite.h"
#include "convolution/whole_image_filter.h"

namespace corral::convolution {
namespace {

void require_shapes(bool fit, ImagesView<const float> images, ImagesView<float> result, Shape prepared) {
    using corral::to_string;
    if (!fit || images.count != result.count)
        throw InputError(fmt::format("cannot make {} images of {} from {} of {} with a kernel prepared for {}",
                                     result.count, to_string(result.shape), images.count, to_string(images.shape),
                                     to_string(prepared)));
}

/// A kernel that mostly keeps an offset gains nothing from its removal, and a border of zeros would not follow it.
bool cancels_offsets(const Taps& taps) {
    return taps.border != Border::zero && 2 * std::abs(taps.sum) < taps.sum_of_magnitudes;
}

}  // namespace

Convolver::Convolver(Backend& backend, ImagesView<const float> kernel, Shape image, const Options& options)
    : Convolver(backend, Taps(kernel, image, options), image, options.method) {}

Convolver::Convolver(Backend& backend, const Taps& taps, Shape result, Method method)
    : Convolver(backend, taps, result,
                fastest_algorithm(method, result, taps.shape, backend.convolution_kernels()->costs(taps.shape))) {}

Convolver::Convolver(Backend& backend, const Taps& taps, Shape result, const Algorithm& algorithm)
    : backend_(backend),
      kernels_(backend.convolution_kernels()),
      algorithm_(algorithm),
      result_shape_(result),
      taps_shape_(taps.shape) {
    using Kind = Algorithm::Kind;
    if (algorithm.kind == Kind::direct)
        filter_ = kernels_->direct_filter(taps.shape);
    else if (algorithm.kind == Kind::tiles)
        filter_ = kernels_->tile_filter(taps.shape, algorithm.radices);
    else if (const auto tile = long_tile_for(result, taps.shape); tile && algorithm.kind == Kind::long_tile)
        filter_ = kernels_->long_tile_filter(taps.shape, *tile);
    else
        filter_ =
            whole_image_filter(backend, taps.shape, padded_shape(result, taps.shape), algorithm.kind == Kind::packed);
    load(taps);
    backend.wait();
}

void Convolver::load(const Taps& taps) {
    if (taps.shape != taps_shape_)
        throw InputError(fmt::format("cannot load taps of {} in place of {}", corral::to_string(taps.shape),
                                     corral::to_string(taps_shape_)));
    filter_->load(taps.values);
    anchor_ = taps.anchor;
    border_ = taps.border;
    gain_ = static_cast<float>(taps.sum);
    removes_levels_ = cancels_offsets(taps);
}

void Convolver::apply(ImagesView<const float> images, ImagesView<float> result) {
    require_shapes(images.shape == result_shape_ && result.shape == result_shape_, images, result, result_shape_);
    run(images, result, anchor_.y);
}

void Convolver::apply_to_band(ImagesView<const float> band, ImagesView<float> result) {
    const auto [width, rows] = result.shape;
    require_shapes(width == result_shape_.width && rows > 0 && rows <= result_shape_.height &&
                       band.shape == Shape{width, rows + taps_shape_.height - 1},
                   band, result, result_shape_);
    run(band, result, 0);
}

void Convolver::run(ImagesView<const float> images, ImagesView<float> result, int top_margin) {
    if (images.count == 0) return;
    const std::less<const float*> before;
    if (before(images.data, result.image(result.count)) && before(result.data, images.image(images.count)))
        throw InputError("the result of a convolution must not overlap its images");

    if (removes_levels_ && levels_.size() < images.count) levels_ = Buffer<float>(backend_, images.count);
    int* spoiled = kernels_->flag();
    *spoiled = 0;
    filter_->apply({.images = images,
                    .result = result,
                    .across = {images.shape.width, anchor_.x, border_},
                    .down = {images.shape.height, top_margin, border_},
                    .levels = removes_levels_ ? levels_.data() : nullptr,
                    .gain = gain_,
                    .spoiled = spoiled});
    backend_.wait();
    if (*spoiled != 0) explain_spoiled_result(images);
}

void Convolver::explain_spoiled_result(ImagesView<const float> images) const {
    std::vector<float> pixels(images.shape.pixels());
    for (size_t i = 0; i < images.count; ++i) {
        backend_.copy(pixels.data(), images.image(i), pixels.size() * sizeof(float));
        backend_.wait();
        require_finite(pixels.data(), images.shape, fmt::format("image {}", i + 1), i);
    }
    throw InputError("the convolution overflows single precision; scale the images or the kernel down");
}

}  // namespace corral::convolution
