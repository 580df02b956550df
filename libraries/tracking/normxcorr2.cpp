#include "tracking/normxcorr2.h"

#include <fmt/core.h>

#include <numeric>

#include "backend/buffer.h"
#include "backend/fft.h"
#include "backend/tracking/kernels.h"
#include "core/error.h"

namespace corral::tracking {
namespace {

/// An image less its mean, row after row.
struct Centred {
    std::vector<double> values;
    Moments<double> moments;
    double padding = 0;
    bool constant = false;
};

Centred centre(const Frame& frame, std::string_view name) {
    Centred centred;
    std::vector<double>& values = centred.values;
    values.reserve(frame.shape.pixels());
    std::visit(
        [&](const auto* pixels) {
            for (int y = 0; y < frame.shape.height; ++y)
                for (int x = 0; x < frame.shape.width; ++x) {
                    values.push_back(pixels[y * frame.row_step() + x * frame.column_step()]);
                    if (!std::isfinite(values.back()))
                        throw InputError(
                            fmt::format("pixel ({}, {}) of the {} is {}", x + 1, y + 1, name, values.back()));
                }
        },
        frame.pixels);
    const auto [least, greatest] = std::ranges::minmax(values);
    const double mean = std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
    centred.constant = least == greatest;
    centred.padding = std::min(least, 0.0) - mean;
    for (double& value : values) {
        value -= mean;
        centred.moments.sum += value;
        centred.moments.squares += value * value;
    }
    return centred;
}

Buffer<double> upload_padded(Backend& backend, const std::vector<double>& values, Shape shape, Shape padded,
                             double padding) {
    std::vector<double> all(padded.pixels(), padding);
    for (size_t y = 0; y < static_cast<size_t>(shape.height); ++y)
        std::copy_n(&values[y * shape.width], shape.width, &all[y * padded.width]);
    return {backend, all};
}

}  // namespace

Surface normxcorr2(Backend& backend, const Frame& pattern, const Frame& image) {
    if (pattern.shape.width < 1 || pattern.shape.height < 1 || pattern.shape.width > image.shape.width ||
        pattern.shape.height > image.shape.height)
        throw InputError(fmt::format("the template is {}; it must fit in the image, which is {}",
                                     to_string(pattern.shape), to_string(image.shape)));
    Centred weights = centre(pattern, "template");
    if (weights.constant) throw InputError("the template is constant, so it has no correlation with anything");
    const Centred scene = centre(image, "image");

    const Shape full{image.shape.width + pattern.shape.width - 1, image.shape.height + pattern.shape.height - 1};
    const Shape padded{fast_fft_size(full.width), fast_fft_size(full.height)};
    std::ranges::reverse(weights.values);
    for (double& weight : weights.values) weight /= static_cast<double>(padded.pixels());
    const Buffer<double> products = upload_padded(backend, weights.values, pattern.shape, padded, 0);
    const Buffer<double> pixels = upload_padded(backend, scene.values, image.shape, padded, scene.padding);

    const Shape spectrum = spectrum_shape(padded);
    const Buffer<std::complex<double>> product(backend, spectrum.pixels());
    const Buffer<std::complex<double>> factor(backend, spectrum.pixels());
    const auto kernels = backend.tracking_kernels();
    Fft<double> forward(backend, {.size = extent_of(padded)});
    Fft<double> inverse(backend, {.size = extent_of(padded), .direction = FftDirection::inverse});
    forward.forward(products.data(), product.data(), 1);
    forward.forward(pixels.data(), factor.data(), 1);
    kernels->for_each(SpectrumProduct{reinterpret_cast<double*>(product.data()),
                                      reinterpret_cast<const double*>(factor.data()), spectrum});
    inverse.inverse(product.data(), products.data(), 1);

    const Buffer<double> column_sums(backend, 2 * Shape{image.shape.width, full.height}.pixels());
    const Buffer<double> surface(backend, full.pixels());
    const SurfaceTask task{.image_shape = image.shape,
                           .template_shape = pattern.shape,
                           .surface_shape = full,
                           .stride = padded.width,
                           .image = pixels.data(),
                           .padding = scene.padding,
                           .image_squares = scene.moments.squares,
                           .template_moments = weights.moments,
                           .products = products.data(),
                           .column_sums = column_sums.data(),
                           .surface = surface.data()};
    kernels->for_each(SurfaceColumns{task});
    kernels->for_each(SurfaceRows{task});
    return {full, surface.download()};
}

}  // namespace corral::tracking
