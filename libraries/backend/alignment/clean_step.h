#pragma once

#include "backend/alignment/image_steps.h"
#include "backend/alignment/pedestal.h"

namespace corral::alignment {

/// Takes out of standard images what no pose can explain, and scales them to a mean square of 1 again. Each of these
/// is taken out only where it is plainly there, since estimating it adds noise. One job per image.
///   - A pedestal: see pedestal.h.
///   - In particles that have no constant fill: hot pixels, and a ramp in the background.
struct Clean {
    static constexpr int team_size = 256;
    size_t jobs;
    ImagesView<const float> images;
    bool are_particles;
    float* cleaned;

    template <typename Team>
    HOST_DEVICE void operator()(size_t job, const Team& team) const {
        const Picture picture{images.image(job), images.shape};
        const int pixels = static_cast<int>(images.shape.pixels());
        float* out = cleaned + job * pixels;
        for (int i = team.lane(); i < pixels; i += Team::size) out[i] = picture.data[i];
        team.barrier();
        if (const float* fill = picture.flat_corner()) {
            Pedestal{picture, *fill}.remove(are_particles, out, team);
        } else if (are_particles) {
            remove_hot_pixels(picture, out, team);
            team.barrier();
            remove_ramp(picture.shape, out, team);
        }
        team.barrier();
        float squares = 0;
        for (int i = team.lane(); i < pixels; i += Team::size) squares += out[i] * out[i];
        team.sum(squares);
        const float scale = 1 / sqrtf(larger(squares / static_cast<float>(pixels), 1e-12F));
        for (int i = team.lane(); i < pixels; i += Team::size) out[i] *= scale;
    }

    template <typename Team>
    HOST_DEVICE static void remove_hot_pixels(const Picture& picture, float* out, const Team& team) {
        const Shape shape = picture.shape;
        float roughness = 0;
        picture.each_inner_pixel(
            team, [&](int x, int y, FourNeighbours around) { roughness += fabsf(picture.at(x, y) - around.mean()); });
        team.sum(roughness);
        // About eight standard deviations of white noise.
        const float least = 9 * roughness / static_cast<float>((shape.width - 2) * (shape.height - 2));
        picture.each_inner_pixel(team, [&](int x, int y, FourNeighbours around) {
            const auto [left, right, above, below] = around;
            const float spread = larger(larger(left, right), larger(above, below)) -
                                 smaller(smaller(left, right), smaller(above, below));
            const float value = picture.at(x, y);
            out[y * shape.width + x] = fabsf(value - around.mean()) > larger(least, 2 * spread) ? around.mean() : value;
        });
    }

    template <typename Team>
    HOST_DEVICE static void remove_ramp(Shape shape, float* image, const Team& team) {
        const float centre_x = static_cast<float>(shape.width - 1) / 2;
        const float centre_y = static_cast<float>(shape.height - 1) / 2;
        float along_x = 0, along_y = 0, xx = 0, yy = 0, squares = 0, pixels = 0;
        team.each_pixel(shape, [&](int column, int row) {
            const float counts = is_background(shape, no_mask, column, row) ? 1.F : 0.F;
            const float x = counts * (static_cast<float>(column) - centre_x);
            const float y = counts * (static_cast<float>(row) - centre_y);
            const float value = counts * image[row * shape.width + column];
            along_x += x * value;
            along_y += y * value;
            xx += x * x;
            yy += y * y;
            squares += value * value;
            pixels += counts;
        });
        team.sum(along_x, along_y, xx, yy, squares, pixels);
        // Noise alone explains twice its variance on average, and twelve times in one image of 400.
        const float explained = along_x * along_x / xx + along_y * along_y / yy;
        const float by_chance = 12 * (squares - explained) / pixels;
        if (explained <= larger(by_chance, 0.F)) return;
        const float share = 1 - by_chance * by_chance / (explained * explained);
        team.each_pixel(shape, [&](int column, int row) {
            image[row * shape.width + column] -= share * (along_x / xx * (static_cast<float>(column) - centre_x) +
                                                          along_y / yy * (static_cast<float>(row) - centre_y));
        });
    }
};

}  // namespace corral::alignment
