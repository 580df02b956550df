#include "tests/convolution/truth.h"

#include <limits>

#include "simulation/random.h"

namespace corral::testing {
namespace {

using convolution::Border;

/// Walks back into the image, a step at a time.
int pixel_for(int position, int size, Border border) {
    while (position < 0 || position >= size) {
        if (border == Border::zero) return -1;
        if (border == Border::clamp || size == 1) return position < 0 ? 0 : size - 1;
        if (border == Border::wrap)
            position += position < 0 ? size : -size;
        else
            position = position < 0 ? -position : 2 * (size - 1) - position;
    }
    return position;
}

}  // namespace

Pictures random_pictures(Shape shape, size_t count, uint64_t seed, double low, double high) {
    simulation::Random random(seed, 0);
    Pictures pictures{shape, std::vector<float>(count * shape.pixels())};
    for (float& pixel : pictures.pixels) pixel = static_cast<float>(random.uniform(low, high));
    return pictures;
}

std::vector<double> true_convolution(const Pictures& images, const Pictures& kernel,
                                     const convolution::Options& options, size_t stride) {
    const auto [width, height] = images.shape;
    const auto anchor = options.anchor.value_or(convolution::Anchor{kernel.shape.width / 2, kernel.shape.height / 2});
    const int sign = options.correlate ? -1 : 1;
    std::vector<double> truth;
    std::vector<int> columns(kernel.shape.width);
    for (size_t at = 0; at < images.pixels.size(); at += stride) {
        const float* image = images.view().image(at / images.shape.pixels());
        const int x = static_cast<int>(at % width);
        const int y = static_cast<int>(at / width % height);
        for (int j = 0; j < kernel.shape.width; ++j)
            columns[j] = pixel_for(x + sign * (anchor.x - j), width, options.border);
        double sum = 0;
        for (int i = 0; i < kernel.shape.height; ++i) {
            const int row = pixel_for(y + sign * (anchor.y - i), height, options.border);
            for (int j = 0; row >= 0 && j < kernel.shape.width; ++j)
                if (columns[j] >= 0)
                    sum += double{kernel.pixels[i * kernel.shape.width + j]} * image[row * width + columns[j]];
        }
        truth.push_back(sum);
    }
    return truth;
}

double relative_error(std::span<const float> found, std::span<const double> truth, size_t stride) {
    double errors = 0;
    double squares = 0;
    for (size_t i = 0; i < truth.size(); ++i) {
        errors += std::pow(found[i * stride] - truth[i], 2);
        squares += truth[i] * truth[i];
    }
    return std::sqrt(errors / squares);
}

std::vector<float> applied(Backend& backend, convolution::Convolver& convolver, const Pictures& images) {
    const Buffer<float> input(backend, images.pixels);
    const Buffer<float> result(backend, std::vector(images.pixels.size(), std::numeric_limits<float>::quiet_NaN()));
    convolver.apply({input.data(), images.shape, images.count()}, {result.data(), images.shape, images.count()});
    return result.download();
}

std::vector<float> convolved(Backend& backend, const Pictures& images, const Pictures& kernel,
                             const convolution::Options& options) {
    convolution::Convolver convolver(backend, kernel.view(), images.shape, options);
    return applied(backend, convolver, images);
}

}  // namespace corral::testing
