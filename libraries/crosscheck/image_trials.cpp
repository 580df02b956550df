#include <fmt/core.h>

#include "backend/image_operations.h"
#include "crosscheck/stack.h"
#include "crosscheck/trials.h"

namespace corral::crosscheck {
namespace {
using Point = std::complex<double>;
using Images = OnDevice<float>;

constexpr double large_offset = 60000;

/// Twice as many as there are samples, which are then taken in turn.
const std::vector<Transform>& transforms() {
    static const std::vector<Transform> all{Transform::shift(3, -2),
                                            Transform::turn(40) * Transform::shift(1.5F, 0.25F),
                                            Transform::turn(-100),
                                            Transform{1.2F, 0.3F, -4, -0.1F, 0.8F, 2},
                                            Transform::turn(7) * Transform::mirror_x(),
                                            Transform{},
                                            Transform{0.4F, 0, 0, 0, 0.4F, 0},
                                            Transform::shift(-50.5F, 45),
                                            Transform::turn(90),
                                            Transform::turn(180)};
    return all;
}

/// The point that a transform moves to `moved`.
Point origin_of(Point moved, const Transform& by) {
    const double x = moved.real() - by.tx;
    const double y = moved.imag() - by.ty;
    return Point(by.yy * x - by.xy * y, by.xx * y - by.yx * x) / (double{by.xx} * by.yy - double{by.xy} * by.yx);
}

Shape polar_for(Shape shape) { return {shape.width % 2 == 0 ? 360 : 101, shape.height / 2 + 2}; }

/// For each shape, the operation without and with its option.
Trials for_each_shape(const char* option, const std::function<Trial(const Stack&, bool)>& make) {
    std::vector<Shape> all(shapes.begin(), shapes.end());
    all.push_back({132, 196});  // Several tiles each way on a GPU.
    Trials trials;
    for (const Shape shape : all) {
        const Stack images = Stack::samples(shape, large_offset);
        for (const bool chosen : {false, true}) {
            trials.push_back(make(images, chosen));
            trials.back().input = to_string(shape) + (chosen ? fmt::format(", {}", option) : "");
        }
    }
    return trials;
}

/// Runs an operation that writes values and their squares.
template <typename Operation>
Values with_squares(Backend& backend, Shape shape, size_t count, const Operation& operation) {
    const Images values(backend, shape, count);
    const Images squares(backend, shape, count);
    operation(values.view, squares.view.data);
    return joined(values.values(), squares.values());
}

Values with_squares(const Values& values) { return joined(values, squared(values)); }

/// The images, each moved by its transform, at the given points and times the weights.
Values weighted_samples(const Stack& images, const Stack& weights, const std::function<Point(int, int)>& point) {
    return tabulate(weights.shape, transforms().size(), [&](size_t i, int x, int y) {
        return weights.at(0, x, y) * images.sample(i % images.count(), origin_of(point(x, y), transforms()[i]));
    });
}

}  // namespace

Trials apply_transform_trials() {
    return for_each_shape("mirrored edges", [](const Stack& images, bool mirrored) {
        const Shape shape = images.shape;
        const auto exact = [=] {
            return tabulate(shape, transforms().size(), [&](size_t i, int x, int y) {
                return images.sample(i % images.count(), origin_of(from_centre(shape, x, y), transforms()[i]),
                                     mirrored);
            });
        };
        const auto run = [=](Backend& backend) {
            const Images source(backend, images);
            const Buffer<Transform> moves(backend, transforms());
            const Images moved(backend, shape, moves.size());
            apply_transform(backend, source.view, moves.data(), mirrored ? Edges::mirrored : Edges::zero, moved.view);
            return moved.values();
        };
        return Trial{"", shape.pixels(), exact, run};
    });
}

Trials cart2polar_trials() {
    return for_each_shape("reversed", [](const Stack& images, bool reversed) {
        const Shape polar = polar_for(images.shape);
        const auto exact = [=] {
            return with_squares(tabulate(polar, images.count(), [&](size_t i, int x, int y) {
                return images.sample(i, reversed ? polar_point(polar, polar.width - 1 - x, polar.height - 1 - y)
                                                 : polar_point(polar, x, y));
            }));
        };
        const auto run = [=](Backend& backend) {
            const Images source(backend, images);
            return with_squares(backend, polar, images.count(), [&](ImagesView<float> result, float* squares) {
                cart2polar(backend, source.view, reversed, result, squares);
            });
        };
        return Trial{"", polar.pixels(), exact, run};
    });
}

Trials padding_trials() {
    return for_each_shape("reversed", [](const Stack& images, bool reversed) {
        const Shape shape = images.shape;
        const Shape padded{2 * shape.width, shape.height + 7};
        const Stack mask = Stack::disc(shape);
        const auto source_of = [reversed](int position, int size, int padded_size) {
            const int index = position - (padded_size - size) / 2;
            return reversed ? size - size % 2 - index : index;
        };
        const auto exact = [=] {
            return with_squares(tabulate(padded, images.count(), [&](size_t i, int x, int y) {
                const int column = source_of(x, shape.width, padded.width);
                const int row = source_of(y, shape.height, padded.height);
                return images.at(i, column, row) * mask.at(0, column, row);
            }));
        };
        const auto run = [=](Backend& backend) {
            const Images source(backend, images);
            const Images disc(backend, mask);
            return with_squares(backend, padded, images.count(), [&](ImagesView<float> result, float* squares) {
                pad_and_mask(backend, source.view, disc.view,
                             reversed ? Orientation::reversed_about_centre : Orientation::upright, result, squares);
            });
        };
        return Trial{"", padded.pixels(), exact, run};
    });
}

Trials transform_and_mask_trials() {
    return for_each_shape("reversed", [](const Stack& images, bool reversed) {
        const Stack mask = Stack::disc({images.shape.height + 9, images.shape.height + 4});
        const auto exact = [=] {
            return with_squares(weighted_samples(
                images, mask, [&](int x, int y) { return from_centre(mask.shape, x, y) * (reversed ? -1.0 : 1.0); }));
        };
        const auto run = [=](Backend& backend) {
            const Images source(backend, images);
            const Images disc(backend, mask);
            const Buffer<Transform> moves(backend, transforms());
            return with_squares(backend, mask.shape, moves.size(), [&](ImagesView<float> result, float* squares) {
                transform_and_mask(backend, source.view, moves.data(), disc.view.data, reversed, result, squares);
            });
        };
        return Trial{"", mask.shape.pixels(), exact, run};
    });
}

Trials transform_to_rings_trials() {
    return for_each_shape("reversed", [](const Stack& images, bool reversed) {
        const Shape polar = polar_for(images.shape);
        const Stack radii(polar, tabulate(polar, 1, [](size_t, int, int y) { return y; }));
        const auto exact = [=] {
            return weighted_samples(
                images, radii, [&](int x, int y) { return polar_point(polar, reversed ? polar.width - 1 - x : x, y); });
        };
        const auto run = [=](Backend& backend) {
            const Images source(backend, images);
            const Images weights(backend, radii);
            const Buffer<Transform> moves(backend, transforms());
            const Images rings(backend, polar, moves.size());
            transform_to_rings(backend, source.view, moves.data(), weights.view.data, reversed, rings.view);
            return rings.values();
        };
        return Trial{"", polar.pixels(), exact, run};
    });
}

Trials magnitude_trials() {
    return for_each_shape("squares beyond the range of float", [](Stack parts, bool huge) {
        for (float& part : parts.pixels) part *= huge ? 1e30F : 1;
        const size_t count = parts.pixels.size() / 2;
        const auto exact = [=] {
            Values magnitudes;
            for (size_t i = 0; i < count; ++i)
                magnitudes.push_back(std::abs(Point(parts.pixels[2 * i], parts.pixels[2 * i + 1])));
            return magnitudes;
        };
        const auto run = [=](Backend& backend) {
            const Images source(backend, parts);
            const Images magnitudes(backend, {1, 1}, count);
            magnitude(backend, reinterpret_cast<const std::complex<float>*>(source.view.data), magnitudes.view.data,
                      count);
            return magnitudes.values();
        };
        return Trial{"", 1, exact, run};
    });
}

}  // namespace corral::crosscheck
