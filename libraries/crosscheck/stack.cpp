#include "crosscheck/stack.h"

#include <algorithm>
#include <numbers>

#include "simulation/random.h"

namespace corral::crosscheck {
namespace {

int reflected(int index, int size) {
    while (index < 0 || index >= size) index = index < 0 ? -index : 2 * size - 1 - index;
    return index;
}

}  // namespace

Values tabulate(Shape shape, size_t count, const std::function<double(size_t, int, int)>& value) {
    Values values;
    values.reserve(shape.pixels() * count);
    for (size_t image = 0; image < count; ++image)
        for (int y = 0; y < shape.height; ++y)
            for (int x = 0; x < shape.width; ++x) values.push_back(value(image, x, y));
    return values;
}

Stack Stack::samples(Shape shape, double offset, double degrees, int shift_x, int shift_y) {
    constexpr size_t count = 5;
    constexpr size_t flat = 2;
    constexpr size_t waves = 18;
    simulation::Random random(1, 0);
    std::vector<std::array<double, 3>> terms(count * waves);
    for (auto& term : terms)
        term = {random.uniform(-1, 1), random.uniform(-1, 1), random.uniform(0, 2 * std::numbers::pi)};
    const std::complex<double> back = std::polar(1.0, -degrees * std::numbers::pi / 180);
    return {shape, tabulate(shape, count, [&](size_t image, int x, int y) {
                if (image == flat) return 7.3;
                const std::complex<double> at = back * from_centre(shape, x - shift_x, y - shift_y);
                double sum = 0;
                for (const auto& [kx, ky, phase] : std::span(terms).subspan(image * waves, waves))
                    sum += std::cos(kx * at.real() + ky * at.imag() + phase);
                return sum * std::sqrt(2.0 / waves) + (image == count - 1 ? offset : 0);
            })};
}

Stack Stack::disc(Shape shape) {
    const int radius = (std::min(shape.width, shape.height) - 1) / 2;
    return {shape, tabulate(shape, 1, [&](size_t, int x, int y) {
                return std::abs(from_centre(shape, x, y)) <= radius ? 1 : 0;
            })};
}

double Stack::at(size_t image, int x, int y) const {
    if (x < 0 || y < 0 || x >= shape.width || y >= shape.height) return 0;
    return pixels[(image * shape.height + y) * shape.width + x];
}

double Stack::sample(size_t image, std::complex<double> position, bool mirrored_edges) const {
    position -= from_centre(shape, 0, 0);
    const auto left = static_cast<int>(std::floor(position.real()));
    const auto top = static_cast<int>(std::floor(position.imag()));
    double sum = 0;
    for (const int y : {top, top + 1})
        for (const int x : {left, left + 1})
            sum +=
                (1 - std::abs(position.real() - x)) * (1 - std::abs(position.imag() - y)) *
                (mirrored_edges ? at(image, reflected(x, shape.width), reflected(y, shape.height)) : at(image, x, y));
    return sum;
}

}  // namespace corral::crosscheck
