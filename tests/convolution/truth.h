#pragma once

#include <span>
#include <vector>

#include "convolution/convolver.h"

namespace corral::testing {

/// Images in host memory.
struct Pictures {
    Shape shape;
    std::vector<float> pixels;

    size_t count() const { return pixels.size() / shape.pixels(); }
    ImagesView<const float> view() const { return {pixels.data(), shape, count()}; }
    float& at(int x, int y, size_t image = 0) { return pixels[(image * shape.height + y) * shape.width + x]; }
};

/// Uniform from `low` to `high`.
Pictures random_pictures(Shape shape, size_t count, uint64_t seed, double low = -1, double high = 1);

/// The defining sum in double precision, for every `stride`-th pixel. It shares no code with the library.
std::vector<double> true_convolution(const Pictures& images, const Pictures& kernel,
                                     const convolution::Options& options, size_t stride = 1);

/// The relative L2 error of every `stride`-th value.
double relative_error(std::span<const float> found, std::span<const double> truth, size_t stride = 1);

/// What the documentation promises. Single precision's own rounding is 3e-8.
inline constexpr double error_limit = 1e-6;

/// Uploads, applies and downloads. The result starts as NaN, so that a pixel that is not written shows.
std::vector<float> applied(Backend& backend, convolution::Convolver& convolver, const Pictures& images);
std::vector<float> convolved(Backend& backend, const Pictures& images, const Pictures& kernel,
                             const convolution::Options& options = {});

inline constexpr std::array all_borders{convolution::Border::clamp, convolution::Border::zero,
                                        convolution::Border::mirror, convolution::Border::wrap};

}  // namespace corral::testing
