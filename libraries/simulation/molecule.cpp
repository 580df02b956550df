#include "simulation/molecule.h"

#include <algorithm>
#include <cmath>

#include "simulation/random.h"

namespace corral::simulation {
namespace {

using Point = std::array<double, 3>;

Point point_near(const Point& centre, double radius, Random& random) {
    for (;;) {
        const Point step{random.uniform(-1, 1), random.uniform(-1, 1), random.uniform(-1, 1)};
        if (std::hypot(step[0], step[1], step[2]) <= 1)
            return {centre[0] + radius * step[0], centre[1] + radius * step[1], centre[2] + radius * step[2]};
    }
}

/// A Gaussian of height 1 along one axis of an image, out to where it is below 1e-5.
struct Profile {
    Profile(double from_centre, double sigma, int size) {
        const int middle = size / 2;
        const double peak = from_centre + middle;
        first = std::max(0, static_cast<int>(std::ceil(peak - 5 * sigma)));
        for (int at = first; at < size && at <= peak + 5 * sigma; ++at)
            values.push_back(std::exp(static_cast<float>(-(at - peak) * (at - peak) / (2 * sigma * sigma))));
    }

    size_t first;
    std::vector<float> values;
};

void add_product(const Profile& across, const Profile& down, double height, float* image, size_t width) {
    for (size_t y = 0; y < down.values.size(); ++y) {
        float* line = image + (down.first + y) * width + across.first;
        const auto scale = static_cast<float>(height * down.values[y]);
        for (size_t x = 0; x < across.values.size(); ++x) line[x] += scale * across.values[x];
    }
}

}  // namespace

Molecule::Molecule(int box, uint64_t seed) {
    constexpr int domains = 10;
    constexpr int blobs_per_domain = 12;
    Random random(seed, 0);
    for (int domain = 0; domain < domains; ++domain) {
        const Point centre = point_near({}, 0.21 * box, random);
        for (int blob = 0; blob < blobs_per_domain; ++blob) {
            // Narrower than one pixel, a blob would be aliased.
            const double sigma = std::max(box / 64.0, 1.0) * random.uniform(1, 1.5);
            blobs_.push_back({point_near(centre, 0.09 * box, random), sigma, random.uniform(0.5, 1)});
        }
    }
}

void Molecule::project(const View& view, ImagesView<float> image) const {
    std::fill_n(image.data, image.shape.pixels(), 0.0F);
    const Rotation rotation = euler_matrix(view.direction, view.pose.psi_degrees);
    for (const Blob& blob : blobs_) {
        const auto along = [&](const Point& axis) {
            return axis[0] * blob.centre[0] + axis[1] * blob.centre[1] + axis[2] * blob.centre[2];
        };
        const double x = (along(rotation[0]) - view.pose.shift_x) * (view.pose.flip ? -1 : 1);
        const double y = along(rotation[1]) - view.pose.shift_y;
        add_product({x, blob.sigma, image.shape.width}, {y, blob.sigma, image.shape.height}, blob.height, image.data,
                    image.shape.width);
    }
}

std::vector<float> Molecule::volume(int side) const {
    const size_t slice = Shape{side, side}.pixels();
    std::vector<float> density(slice * side);
    for (const Blob& blob : blobs_) {
        const Profile x(blob.centre[0], blob.sigma, side);
        const Profile y(blob.centre[1], blob.sigma, side);
        const Profile z(blob.centre[2], blob.sigma, side);
        const double height = blob.height / (blob.sigma * std::sqrt(2 * std::numbers::pi));
        for (size_t i = 0; i < z.values.size(); ++i)
            add_product(x, y, height * z.values[i], &density[(z.first + i) * slice], side);
    }
    return density;
}

}  // namespace corral::simulation
