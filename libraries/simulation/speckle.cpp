#include "simulation/speckle.h"

#include <algorithm>

#include "simulation/random.h"

namespace corral::simulation {

using tracking::Point;

Speckle::Speckle(Shape shape, double spot_px, uint64_t seed) : shape_(shape), spot_px_(spot_px) {
    constexpr double margin = 64;
    Random random(seed, 0);
    spots_.resize(
        static_cast<size_t>((shape.width + 2 * margin) * (shape.height + 2 * margin) / (6 * spot_px * spot_px)));
    for (Spot& spot : spots_)
        spot = {{random.uniform(-margin, shape.width + margin), random.uniform(-margin, shape.height + margin)},
                random.uniform() < 0.5 ? -42.0F : 42.0F};
}

Point Speckle::moved(Point point, const Motion& motion) const {
    const double x = point.x - (shape_.width + 1) / 2.0;
    const double y = point.y - (shape_.height + 1) / 2.0;
    const auto [ux, uy, vx, vy] = motion.distortion;
    return {point.x + motion.shift.x + ux * x + uy * y, point.y + motion.shift.y + vx * x + vy * y};
}

std::vector<float> Speckle::draw(const Motion& motion, float noise, uint64_t noise_seed) const {
    std::vector<float> pixels(shape_.pixels(), 128);
    const auto [ux, uy, vx, vy] = motion.distortion;
    const double scale = 1 / (((1 + ux) * (1 + vy) - uy * vx) * spot_px_);
    const double reach = 4.5 * spot_px_ * std::max(std::hypot(1 + ux, uy), std::hypot(vx, 1 + vy));
    for (const Spot& spot : spots_) {
        const Point centre = moved(spot.centre, motion);
        for (int y = std::max(1, static_cast<int>(centre.y - reach) + 1);
             y <= std::min<double>(shape_.height, centre.y + reach); ++y)
            for (int x = std::max(1, static_cast<int>(centre.x - reach) + 1);
                 x <= std::min<double>(shape_.width, centre.x + reach); ++x) {
                const double across = ((1 + vy) * (x - centre.x) - uy * (y - centre.y)) * scale;
                const double down = ((1 + ux) * (y - centre.y) - vx * (x - centre.x)) * scale;
                pixels[static_cast<size_t>(y - 1) * shape_.width + x - 1] +=
                    spot.height * std::exp(static_cast<float>(-(across * across + down * down) / 2));
            }
    }
    Random random(noise_seed, 1);
    if (noise > 0)
        for (float& pixel : pixels) pixel += noise * random.normal_pair().real();
    return pixels;
}

std::vector<uint8_t> to_bytes(const std::vector<float>& pixels) {
    std::vector<uint8_t> bytes(pixels.size());
    std::ranges::transform(pixels, bytes.begin(),
                           [](float pixel) { return static_cast<uint8_t>(std::clamp(pixel + 0.5F, 0.0F, 255.0F)); });
    return bytes;
}

}  // namespace corral::simulation
