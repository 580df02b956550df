#pragma once

#include <algorithm>
#include <variant>

#include "backend/ncc.h"
#include "backend/tracking/job.h"

namespace corral::tracking {

/// Copies an image of any layout into a plane.
template <typename T>
struct Conversion {
    const T* pixels;
    size_t column_step;
    size_t row_step;
    Plane plane;

    Shape extent() const { return plane.shape; }
    HOST_DEVICE void operator()(int x, int y) const {
        plane.at(0, y)[x] = static_cast<float>(pixels[y * row_step + x * column_step]);
    }
};

/// Fills a plane's border: x runs along the sides, and y outwards.
struct BorderFill {
    Plane plane;

    Shape extent() const {
        return {std::max(plane.shape.width, plane.shape.height) + 2 * Plane::border, Plane::border};
    }
    HOST_DEVICE void operator()(int x, int y) const {
        const auto [width, height] = plane.shape;
        const int along = x - Plane::border;
        if (along < width + Plane::border) {
            const int column = std::min(std::max(along, 0), width - 1);
            *plane.at(along, -1 - y) = *plane.at(column, 0);
            *plane.at(along, height + y) = *plane.at(column, height - 1);
        }
        if (along >= 0 && along < height) {
            *plane.at(-1 - y, along) = *plane.at(0, along);
            *plane.at(width + y, along) = *plane.at(width - 1, along);
        }
    }
};

/// Copies a plane without its stuck pixels and cosmic rays. One of those can outweigh a whole subset, and does not move
/// with the specimen. Detail that came through a lens also shows in the neighbours, and stays.
struct SpikeRemoval {
    static constexpr float most_ranges = 6;  ///< from the middle of the eight neighbours' range

    Plane from;
    Plane to;

    Shape extent() const { return to.shape; }
    HOST_DEVICE void operator()(int x, int y) const {
        const float* pixel = from.at(0, y) + x;
        const float* above = pixel - from.stride();
        const float* below = pixel + from.stride();
        float least = pixel[-1];
        float greatest = least;
        for (const float value : {pixel[1], above[-1], above[0], above[1], below[-1], below[0], below[1]}) {
            least = std::min(least, value);
            greatest = std::max(greatest, value);
        }
        const float middle = (least + greatest) / 2;
        const float excess = std::fabs(*pixel - middle) - most_ranges * (greatest - least);
        to.at(0, y)[x] = excess > 0 ? middle : *pixel;
    }
};

/// Multiplies one spectrum by another; each value is two doubles.
struct SpectrumProduct {
    double* product;
    const double* factor;
    Shape shape;

    Shape extent() const { return shape; }
    HOST_DEVICE void operator()(int x, int y) const {
        const size_t i = 2 * (static_cast<size_t>(y) * shape.width + x);
        const double real = product[i] * factor[i] - product[i + 1] * factor[i + 1];
        product[i + 1] = product[i] * factor[i + 1] + product[i + 1] * factor[i];
        product[i] = real;
    }
};

/// What the two steps that normalise a whole correlation surface share.
struct SurfaceTask {
    Shape image_shape;
    Shape template_shape;
    Shape surface_shape;
    int stride;           ///< of the image and the products
    const double* image;  ///< less its mean
    double padding;       ///< what lies beyond the image, less the same mean
    double image_squares;
    Moments<double> template_moments;
    const double* products;
    double* column_sums;  ///< a sum and a sum of squares for each column of the image and row of the surface
    double* surface;

    HOST_DEVICE double* column_sum(int x, int y) const {
        return column_sums + 2 * (static_cast<size_t>(y) * image_shape.width + x);
    }
};

struct SurfaceColumns : SurfaceTask {
    Shape extent() const { return {image_shape.width, 1}; }
    HOST_DEVICE void operator()(int x, int /*y*/) const {
        const auto pixel = [&](int y) {
            return y >= 0 && y < image_shape.height ? image[static_cast<size_t>(y) * stride + x] : 0.0;
        };
        Moments<double> running;
        for (int y = 0; y < surface_shape.height; ++y) {
            const double entering = pixel(y);
            const double leaving = pixel(y - template_shape.height);
            column_sum(x, y)[0] = running.sum += entering - leaving;
            column_sum(x, y)[1] = running.squares += entering * entering - leaving * leaving;
        }
    }
};

struct SurfaceRows : SurfaceTask {
    Shape extent() const { return {surface_shape.height, 1}; }
    HOST_DEVICE void operator()(int y, int /*unused*/) const {
        constexpr double relative_rounding = 0x1p-44;  // running sums keep the errors of all that they have passed
        const auto count = static_cast<double>(template_shape.pixels());
        const double rows = overlap(y, template_shape.height, image_shape.height);
        Moments<double> running;
        const auto add = [&](int x, double sign) {
            if (x < 0 || x >= image_shape.width) return;
            running.sum += sign * column_sum(x, y)[0];
            running.squares += sign * column_sum(x, y)[1];
        };
        for (int x = 0; x < surface_shape.width; ++x) {
            add(x, 1);
            add(x - template_shape.width, -1);
            const double outside = count - rows * overlap(x, template_shape.width, image_shape.width);
            const double outside_squares = outside * padding * padding;
            const Moments<double> under{running.sum + outside * padding, running.squares + outside_squares,
                                        relative_rounding * (image_squares + outside_squares)};
            surface[static_cast<size_t>(y) * surface_shape.width + x] = normalised_correlation(
                products[static_cast<size_t>(y) * stride + x], under, template_moments, count, 0.0);
        }
    }

private:
    HOST_DEVICE static int overlap(int last, int length, int image_length) {
        return std::min(last + 1, image_length) - std::max(last + 1 - length, 0);
    }
};

using ElementStep = std::variant<Conversion<uint8_t>, Conversion<uint16_t>, Conversion<float>, BorderFill, SpikeRemoval,
                                 SpectrumProduct, SurfaceColumns, SurfaceRows>;

}  // namespace corral::tracking
