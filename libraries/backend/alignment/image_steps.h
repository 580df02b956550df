#pragma once

#include <cfloat>

#include "backend/alignment/model.h"
#include "backend/ncc.h"
#include "core/image_view.h"

namespace corral::alignment {

/// image = background + spread * its standard form. The spread is 0 for an image that is constant or not finite.
struct Levels {
    float background;
    float spread;
};

inline constexpr float no_mask = 1e9F;

/// Whether a pixel lies beyond the mask or the ellipse that touches the sides, yet within a few pixels of the mask.
HOST_DEVICE inline bool is_background(Shape shape, float mask_radius, int column, int row) {
    constexpr float rim_px = 3;
    const auto x = static_cast<float>(column - (shape.width >> 1));
    const auto y = static_cast<float>(row - (shape.height >> 1));
    const float u = x * (1 / smaller(mask_radius, 0.5F * static_cast<float>(shape.width)));
    const float v = y * (1 / smaller(mask_radius, 0.5F * static_cast<float>(shape.height)));
    return smaller(u * u + v * v - 1, (mask_radius + rim_px) * (mask_radius + rim_px) - x * x - y * y) >= 0;
}

/// Gives each image a background of 0 and a mean square of 1; an unusable one becomes zeros. One job per image.
struct Standardise {
    static constexpr int team_size = 256;
    size_t jobs;
    ImagesView<const float> images;
    float mask_radius;
    float* standard;
    Levels* levels;

    template <typename Team>
    HOST_DEVICE void operator()(size_t job, const Team& team) const {
        const float* image = images.image(job);
        const int pixels = static_cast<int>(images.shape.pixels());
        const int width = images.shape.width;
        // Differences from one pixel keep their precision under a large offset.
        const float pivot = image[0];
        float outside = 0;
        float outside_count = 0;
        float activity = 0;
        team.each_pixel(images.shape, [&](int x, int y) {
            const float difference = image[y * width + x] - pivot;
            const float is_outside = is_background(images.shape, mask_radius, x, y) ? 1.F : 0.F;
            outside += is_outside * difference;
            outside_count += is_outside;
            activity += fabsf(difference);
        });
        team.sum(outside, outside_count, activity);
        const bool usable = activity > 0 && activity <= FLT_MAX;
        const float offset = outside / larger(outside_count, 1.F);
        // Squares are taken near 1, where they neither overflow nor vanish.
        const float unit = larger(activity / static_cast<float>(pixels), FLT_MIN);
        const float per_unit = 1 / unit;
        float squares = 0;
        for (int i = team.lane(); i < pixels; i += Team::size) {
            const float value = (image[i] - pivot - offset) * per_unit;
            squares += value * value;
        }
        team.sum(squares);
        const float spread = unit * sqrtf(squares / static_cast<float>(pixels));
        const float scale = 1 / larger(spread, FLT_MIN);
        float* out = standard + job * pixels;
        for (int i = team.lane(); i < pixels; i += Team::size)
            out[i] = usable ? (image[i] - pivot - offset) * scale : 0;
        if (team.lane() == 0) levels[job] = usable ? Levels{pivot + offset, spread} : Levels{0, 0};
    }
};

/// Readies standard images for an oversampled transform: a soft round mask, and division by the taper of
/// interpolation. One job per image.
struct Apodise {
    static constexpr int team_size = 256;
    static constexpr float edge_px = 2;
    size_t jobs;
    ImagesView<const float> images;
    float mask_radius;
    const float* inverse_taper;  ///< by signed distance from the centre along an axis
    float* apodised;

    template <typename Team>
    HOST_DEVICE void operator()(size_t job, const Team& team) const {
        const Shape shape = images.shape;
        const float* image = images.image(job);
        float* out = apodised + job * shape.pixels();
        team.each_pixel(shape, [&](int x, int y) {
            const int u = x - shape.width / 2;
            const int v = y - shape.height / 2;
            const float depth = (mask_radius - sqrtf(static_cast<float>(u * u + v * v))) / edge_px + 0.5F;
            const float mask = smaller(larger(depth, 0.F), 1.F);
            out[y * shape.width + x] = image[y * shape.width + x] * mask * inverse_taper[u] * inverse_taper[v];
        });
    }
};

/// A standard particle as it looks once it lies on its reference: bilinear, with zeros beyond the box.
class AlignedParticle {
public:
    HOST_DEVICE AlignedParticle(const float* image, Shape shape, const Candidate& pose)
        : image_(image), shape_(shape), turn_(to_reference(pose).inverse()) {
        const auto centre_x = static_cast<float>(shape.width >> 1);
        const auto centre_y = static_cast<float>(shape.height >> 1);
        origin_x_ = centre_x - pose.shift_x - turn_.x(centre_x, centre_y);
        origin_y_ = centre_y - pose.shift_y - turn_.y(centre_x, centre_y);
    }

    HOST_DEVICE float at(int column, int row) const {
        const float x = origin_x_ + turn_.x(static_cast<float>(column), static_cast<float>(row));
        const float y = origin_y_ + turn_.y(static_cast<float>(column), static_cast<float>(row));
        // The four pixels always lie inside; tent weights drop those that are too far.
        const float left = smaller(larger(floorf(x), 0.F), static_cast<float>(shape_.width - 2));
        const float top = smaller(larger(floorf(y), 0.F), static_cast<float>(shape_.height - 2));
        const int at = static_cast<int>(top) * shape_.width + static_cast<int>(left);
        const float near = tent(x - left);
        const float far = tent(x - left - 1);
        return tent(y - top) * (near * image_[at] + far * image_[at + 1]) +
               tent(y - top - 1) * (near * image_[at + shape_.width] + far * image_[at + shape_.width + 1]);
    }

private:
    HOST_DEVICE static float tent(float distance) { return larger(1 - fabsf(distance), 0.F); }

    const float* image_;
    Shape shape_;
    Turn turn_;
    float origin_x_;
    float origin_y_;
};

/// Pearson's correlation of an aligned particle with its reference, within a circle. One job per candidate.
struct Correlate {
    static constexpr int team_size = 128;
    size_t jobs;
    ImagesView<const float> particles;
    ImagesView<const float> references;
    const Candidate* candidates;
    int per_particle;
    float* correlations;
    float radius = FLT_MAX;

    template <typename Team>
    HOST_DEVICE void operator()(size_t job, const Team& team) const {
        const Shape shape = particles.shape;
        const AlignedParticle particle(particles.image(job / per_particle), shape, candidates[job]);
        const float* reference = references.image(candidates[job].reference);
        float n = 0, p = 0, pp = 0, r = 0, rr = 0, pr = 0;
        team.each_pixel(shape, [&](int x, int y) {
            const int u = x - shape.width / 2;
            const int v = y - shape.height / 2;
            const float inside = static_cast<float>(u * u + v * v) <= radius * radius ? 1.F : 0.F;
            const float a = inside * particle.at(x, y);
            const float b = inside * reference[y * shape.width + x];
            n += inside;
            p += a;
            pp += a * a;
            r += b;
            rr += b * b;
            pr += a * b;
        });
        team.sum(n, p, pp, r, rr, pr);
        if (team.lane() == 0) correlations[job] = normalised_correlation(pr, {p, pp}, {r, rr}, n, 0.F);
    }
};

}  // namespace corral::alignment
