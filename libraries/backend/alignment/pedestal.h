#pragma once

#include <cstdint>

#include "backend/alignment/picture.h"
#include "backend/alignment/spectrum.h"
#include "backend/ncc.h"

namespace corral::alignment {

/// The offset between a picture and a constant that fills a mask, or a strip at the edge.
struct Pedestal {
    Picture picture;
    float fill;

    /// Leaves `out` alone unless the offset is plainly there.
    template <typename Team>
    HOST_DEVICE void remove(bool may_be_noisy, float* out, const Team& team) const {
        const Outline outline = trace_outline(team);
        // A fill that comes near the centre is a clean image's own background.
        if (outline.nearest_fill < 0.3F * static_cast<float>(smaller(picture.shape.width, picture.shape.height)))
            return;
        constexpr float roundness_px = 2.5F;
        if (fabsf(outline.step) > outline.least_offset)
            remove_at_step(outline, out, team);
        else if (outline.farthest_picture - outline.nearest_fill < roundness_px)
            remove_under_soft_mask(outline, may_be_noisy, out, team);
    }

private:
    /// Where the picture meets the fill.
    struct Outline {
        float nearest_fill;  ///< this and the next are distances from the centre
        float farthest_picture;
        float step;
        float least_offset;  ///< that is worth removing: a quarter of the picture's spread
    };

    HOST_DEVICE float squared_radius(int x, int y) const { return static_cast<float>(picture.squared_radius(x, y)); }

    template <typename Team>
    HOST_DEVICE Outline trace_outline(const Team& team) const {
        uint32_t nearness = 0, farthest = 0;
        float step = 0, edge_pixels = 0, squares = 0, pixels = 0;
        picture.each_inner_pixel(team, [&](int x, int y, FourNeighbours around) {
            const float height = picture.at(x, y) - fill;
            const auto [left, right, above, below] = around;
            const int filled = int{left == fill} + int{right == fill} + int{above == fill} + int{below == fill};
            const float is_edge = height != 0 && filled > 0 ? 1.F : 0.F;
            const auto radius2 = static_cast<uint32_t>(picture.squared_radius(x, y));
            if (height == 0 && filled > 2) nearness = larger(nearness, ~radius2);
            if (height != 0) farthest = larger(farthest, radius2);
            step += is_edge * height;
            edge_pixels += is_edge;
            squares += height * height;
            pixels += height != 0 ? 1.F : 0.F;
        });
        team.sum(step, edge_pixels, squares, pixels);
        return {sqrtf(static_cast<float>(~team.max(nearness))), sqrtf(static_cast<float>(team.max(farthest))),
                step / larger(edge_pixels, 1.F), sqrtf(squares / larger(pixels, 1.F)) / 4};
    }

    template <typename Team>
    HOST_DEVICE void remove_at_step(const Outline& outline, float* out, const Team& team) const {
        const float rim_start = 0.8F * outline.nearest_fill;
        float rim = 0, rim_pixels = 0;
        team.each_pixel(picture.shape, [&](int x, int y) {
            if (picture.at(x, y) == fill || squared_radius(x, y) < rim_start * rim_start) return;
            rim += picture.at(x, y);
            rim_pixels += 1;
        });
        team.sum(rim, rim_pixels);
        if (rim_pixels > 0) lower(rim / rim_pixels, INFINITY, out, team);
    }

    /// A round molecule also fades into its background. What tells a pedestal from it is a level plateau inside the
    /// mask's edge or, in noise, an offset that lasts as far out as the noise does.
    template <typename Team>
    HOST_DEVICE void remove_under_soft_mask(const Outline& outline, bool may_be_noisy, float* out,
                                            const Team& team) const {
        const float plateau_start = 0.7F * outline.nearest_fill;
        const float plateau_end = 0.82F * outline.nearest_fill;
        const float fringe_start = 0.93F * outline.nearest_fill;
        Moments<float> plateau;
        float pixels = 0, roughness = 0, fringe = 0, fringe_magnitude = 0;
        picture.each_inner_pixel(team, [&](int x, int y, FourNeighbours around) {
            const float radius2 = squared_radius(x, y);
            const float height = picture.at(x, y) - fill;
            const float bump = picture.at(x, y) - around.mean();
            const float on_plateau =
                radius2 >= plateau_start * plateau_start && radius2 < plateau_end * plateau_end ? 1.F : 0.F;
            const float on_fringe = radius2 >= fringe_start * fringe_start ? 1.F : 0.F;
            pixels += on_plateau;
            plateau.sum += on_plateau * height;
            plateau.squares += on_plateau * height * height;
            roughness += on_plateau * bump * bump;
            fringe += on_fringe * height;
            fringe_magnitude += on_fringe * fabsf(height);
        });
        team.sum(pixels, plateau.sum, plateau.squares, roughness, fringe, fringe_magnitude);
        const float offset = plateau.sum / larger(pixels, 1.F);
        if (!(fabsf(offset) > outline.least_offset)) return;
        const bool is_level = 400 * plateau.scatter(pixels) < plateau.squares;
        const bool is_noisy = may_be_noisy && 4 * roughness > plateau.scatter(pixels);
        const bool lasts = 4 * copysignf(1.F, offset) * fringe > fringe_magnitude;
        // The edge's profile is unknown, so the edge goes too.
        if (is_level || (is_noisy && lasts)) lower(fill + offset, plateau_end, out, team);
    }

    /// Brings `level`, the fill, and all that lies beyond `radius`, to 0.
    template <typename Team>
    HOST_DEVICE void lower(float level, float radius, float* out, const Team& team) const {
        team.each_pixel(picture.shape, [&](int x, int y) {
            const bool stays = picture.at(x, y) != fill && squared_radius(x, y) < radius * radius;
            out[y * picture.shape.width + x] = stays ? picture.at(x, y) - level : 0;
        });
    }
};

}  // namespace corral::alignment
