#include "tests/tracking/reference.h"

#include <algorithm>

#include "simulation/random.h"

namespace corral::testing {

using namespace tracking;

Image Image::cut(int left, int top, Shape size) const {
    Image part{size, {}};
    for (int y = 0; y < size.height; ++y)
        for (int x = 0; x < size.width; ++x) part.pixels.push_back(at(left + x, top + y));
    return part;
}

Image Image::transposed() const {
    Image turned{{shape.height, shape.width}, {}};
    for (int x = 0; x < shape.width; ++x)
        for (int y = 0; y < shape.height; ++y) turned.pixels.push_back(at(x, y));
    return turned;
}

Image random_image(Shape shape, int levels, uint64_t seed) {
    simulation::Random random(seed, 0);
    Image image{shape, std::vector<float>(shape.pixels())};
    for (float& pixel : image.pixels) pixel = static_cast<float>(static_cast<int>(random.uniform(0, levels)));
    return image;
}

Surface reference_normxcorr2(const Image& pattern, const Image& image) {
    const auto [width, height] = pattern.shape;
    const auto count = static_cast<double>(pattern.pixels.size());
    const double floor = std::min(0.0F, std::ranges::min(image.pixels));
    double mean = 0;
    double scatter = 0;
    for (const double value : pattern.pixels) mean += value / count;
    for (const double value : pattern.pixels) scatter += (value - mean) * (value - mean);

    Surface surface{{image.shape.width + width - 1, image.shape.height + height - 1}, {}};
    for (int top = 1 - height; top < image.shape.height; ++top)
        for (int left = 1 - width; left < image.shape.width; ++left) {
            double sum = 0, squares = 0, products = 0;
            for (int y = std::max(top, 0); y < std::min(top + height, image.shape.height); ++y)
                for (int x = std::max(left, 0); x < std::min(left + width, image.shape.width); ++x) {
                    const double value = image.pixels[y * image.shape.width + x] - floor;
                    sum += value;
                    squares += value * value;
                    products += value * (pattern.pixels[(y - top) * width + x - left] - mean);
                }
            const double under = squares - sum * sum / count;
            surface.values.push_back(under > 1e-14 * squares ? products / std::sqrt(under * scatter) : 0);
        }
    return surface;
}

Track reference_cpcorr(Point start, Point origin, const Image& moving, const Image& fixed, int half, int precision) {
    const Track rejected{start, {}, 0, Status::low_correlation};
    const auto around = [](const Image& image, Point point, int reach) {
        return image.cut(static_cast<int>(std::round(point.x)) - 1 - reach,
                         static_cast<int>(std::round(point.y)) - 1 - reach, {2 * reach + 1, 2 * reach + 1});
    };
    const Surface surface = reference_normxcorr2(around(moving, start, half), around(fixed, origin, 2 * half));
    int x = 0;
    int y = 0;
    for (int i = 0; i <= 6 * half; ++i)
        for (int j = 0; j <= 6 * half; ++j)
            if (std::abs(surface.at(i, j)) > std::abs(surface.at(x, y))) std::tie(x, y) = std::pair(i, j);
    if (std::max(std::abs(x - 3 * half), std::abs(y - 3 * half)) > half) return rejected;

    // The terms are orthogonal on the nine cells, so each coefficient is a projection.
    const auto terms = [](double u, double v) {
        return std::array{1.0, u, v, u * v, u * u - 2.0 / 3, v * v - 2.0 / 3};
    };
    const std::array norms{9, 6, 6, 4, 2, 2};
    std::array<double, 6> c{};
    for (int v = -1; v <= 1; ++v)
        for (int u = -1; u <= 1; ++u)
            for (int i = 0; i < 6; ++i) c[i] += terms(u, v)[i] * surface.at(x + u, y + v) / norms[i];
    double u = (2 * c[5] * c[1] - c[3] * c[2]) / (c[3] * c[3] - 4 * c[4] * c[5]);
    double v = (2 * c[4] * c[2] - c[3] * c[1]) / (c[3] * c[3] - 4 * c[4] * c[5]);
    double amplitude = 0;
    if (std::abs(u) <= 1 && std::abs(v) <= 1) {
        u = std::round(u * precision) / precision;
        v = std::round(v * precision) / precision;
        for (int i = 0; i < 6; ++i) amplitude += c[i] * terms(u, v)[i];
    } else {
        u = v = 0;
        amplitude = surface.at(x, y);
    }
    const Point offset{x + u - 3 * half, y + v - 3 * half};
    if (std::abs(amplitude) < 0.5 || std::max(std::abs(offset.x), std::abs(offset.y)) > half - 1) return rejected;
    return {{std::round(start.x) - offset.x + origin.x - std::round(origin.x),
             std::round(start.y) - offset.y + origin.y - std::round(origin.y)},
            {},
            static_cast<float>(std::min(std::abs(amplitude), 1.0)),
            Status::ok};
}

}  // namespace corral::testing
