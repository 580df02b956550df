#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "backend/correlation.h"
#include "backend/image_operations.h"
#include "crosscheck/stack.h"
#include "crosscheck/trials.h"
#include "simulation/random.h"

namespace corral::crosscheck {
namespace {
using Images = OnDevice<float>;

/// Sums of squares in float leave nothing of the contrast under a much larger one.
constexpr double offset = 30;
constexpr int reach_px = 6;
constexpr int angles = 360;

struct Transformed : OnDevice<std::complex<float>> {
    Transformed(Backend& backend, ImagesView<const float> images)
        : OnDevice(backend, spectrum_shape(images.shape), images.count) {
        Fft<float> fft(backend, {extent_of(images.shape), images.count});
        fft.forward(images.data, view.data, images.count);
        backend.wait();
    }
};

Images convolved(Backend& backend, const Transformed& kernel, const Transformed& images, Shape shape, Shape lags) {
    Images results(backend, lags, images.view.count);
    CircularConvolution convolution(backend, shape, lags, images.view.count);
    convolution.run(kernel.view, images.view, results.view.data, images.view.count);
    backend.wait();
    return results;
}

Values direct_convolution(const Stack& kernel, const Stack& images, Shape lags) {
    const int width = images.shape.width;
    const int height = images.shape.height;
    std::vector<int> taps;
    for (int i = 0; i < width * height; ++i)
        if (kernel.pixels[i] != 0) taps.push_back(i);
    return tabulate(lags, images.count(), [&](size_t image, int x, int y) {
        if (2 * x > lags.width) x += width - lags.width;
        if (2 * y > lags.height) y += height - lags.height;
        double sum = 0;
        for (const int tap : taps)
            sum += kernel.pixels[tap] *
                   images.at(image, (x - tap % width + width) % width, (y - tap / width + height) % height);
        return sum;
    });
}

/// Doubled, except that the prime size stays prime.
Shape padded_for(Shape shape) { return shape.width == 37 ? Shape{53, 53} : Shape{2 * shape.width, 2 * shape.height}; }

Stack masked_and_padded(const Stack& images) {
    const Shape shape = images.shape;
    const Shape padded = padded_for(shape);
    const Stack mask = Stack::disc(shape);
    return {padded, tabulate(padded, images.count(), [&](size_t image, int x, int y) {
                x -= (padded.width - shape.width) / 2;
                y -= (padded.height - shape.height) / 2;
                return images.at(image, x, y) * mask.at(0, x, y);
            })};
}

/// Images as a shift search takes them.
struct Masked {
    Shape padded;
    Images values, squares;
    std::optional<Transformed> spectra;
    std::optional<Images> sums, square_sums;

    Masked(Backend& backend, const Stack& images, Orientation orientation)
        : padded(padded_for(images.shape)),
          values(backend, padded, images.count()),
          squares(backend, padded, images.count()) {
        const Images source(backend, images);
        const Images mask(backend, Stack::disc(images.shape));
        pad_and_mask(backend, source.view, mask.view, orientation, values.view, squares.view.data);
        const Transformed mask_spectrum(backend, Images(backend, masked_and_padded(Stack::disc(images.shape))).view);
        spectra.emplace(backend, values.view);
        sums = convolved(backend, mask_spectrum, *spectra, padded, padded);
        square_sums = convolved(backend, mask_spectrum, Transformed(backend, squares.view), padded, padded);
    }
    MaskedImages view() const { return {spectra->view, sums->view, square_sums->view}; }
};

double pearson(const Values& a, const Values& b) {
    const auto centred = [](Values values) {
        const double mean = std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
        for (double& value : values) value -= mean;
        return values;
    };
    const auto dot = [](const Values& u, const Values& v) {
        return std::inner_product(u.begin(), u.end(), v.begin(), 0.0);
    };
    const Values u = centred(a);
    const Values v = centred(b);
    return std::min(dot(u, u), dot(v, v)) < 1e-9 ? -1 : dot(u, v) / std::sqrt(dot(u, u) * dot(v, v));
}

/// A move's cosine, sine and shift, and its correlation. This one stays put.
using Found = std::array<double, 5>;
constexpr Found nothing_found{1, 0, 0, 0, -1};

/// Where a search leaves its moves, which start from the identity.
class Search {
public:
    Search(Backend& backend, size_t count)
        : transforms_(backend, std::vector<Transform>(count)), peaks_(backend, count) {}
    Registration registration() const { return {transforms_.data(), peaks_.data(), peaks_.size(), 2 * reach_px}; }

    Values values() const {
        Values values;
        const std::vector<float> peaks = peaks_.download();
        for (size_t i = 0; const Transform& move : transforms_.download())
            values.insert(values.end(), {move.xx, move.yx, move.tx, move.ty, peaks[i++]});
        return values;
    }

private:
    Buffer<Transform> transforms_;
    Buffer<float> peaks_;
};

/// The pose is a little off in the coordinate that is not searched, so that the peaks are not simply 1.
Stack shifted_samples(Shape shape) { return Stack::samples(shape, offset, 5, 5, -3); }
Stack turned_samples(Shape shape) { return Stack::samples(shape, offset, -131, 0, 1); }

Values direct_shifts(Shape shape) {
    const Stack references = Stack::samples(shape, offset);
    const Stack images = shifted_samples(shape);
    const Stack mask = Stack::disc(shape);
    const double area = std::accumulate(mask.pixels.begin(), mask.pixels.end(), 0.0);
    const auto correlation = [&](size_t image, int dx, int dy) {
        Values a;
        Values b;
        for (int y = 0; y < shape.height; ++y)
            for (int x = 0; x < shape.width; ++x)
                if (mask.at(0, x, y) * mask.at(0, x - dx, y - dy) != 0) {
                    a.push_back(references.at(image, x, y));
                    b.push_back(images.at(image, x - dx, y - dy));
                }
        return static_cast<double>(a.size()) > ShiftSearch::least_overlap * area ? pearson(a, b) : -1;
    };
    Values values;
    for (size_t image = 0; image < images.count(); ++image) {
        Found best = nothing_found;
        for (int dy = -reach_px; dy <= reach_px; ++dy)
            for (int dx = -reach_px; dx <= reach_px; ++dx)
                if (const double score = correlation(image, dx, dy); score > best.back())
                    best = {1, 0, 1.0 * dx, 1.0 * dy, score};
        values.insert(values.end(), best.begin(), best.end());
    }
    return values;
}

/// Calls `meanwhile` when the search is queued, and returns its values after the search's own.
Values search_shifts(Backend& backend, Shape shape, const std::function<Values()>& meanwhile) {
    const Masked references(backend, Stack::samples(shape, offset), Orientation::upright);
    const Masked images(backend, shifted_samples(shape), Orientation::reversed_about_centre);
    const Stack disc = Stack::disc(shape);
    const Masked mask(backend, disc, Orientation::upright);
    const Search found(backend, images.values.view.count);
    ShiftSearch search(backend, shape, images.padded, reach_px, images.values.view.count);
    search.compose_best(references.view(), images.view(),
                        {mask.sums->view, std::accumulate(disc.pixels.begin(), disc.pixels.end(), 0.F)},
                        found.registration());
    const Values others = meanwhile();
    return joined(found.values(), others);
}

Shape polar_for(Shape shape) { return {angles, (shape.height - 1) / 2}; }

Values direct_turns(Shape shape) {
    const Stack references = Stack::samples(shape, offset);
    const Stack images = turned_samples(shape);
    const Shape polar = polar_for(shape);
    const auto rings = [&](const Stack& stack, size_t image) {
        return tabulate(polar, 1, [&](size_t, int angle, int radius) {
            return stack.sample(image, polar_point(polar, angle, radius));
        });
    };
    Values values;
    for (size_t image = 0; image < images.count(); ++image) {
        const Values reference = rings(references, image);
        Values turned = rings(images, image);
        Found best = nothing_found;
        for (int steps = 0; steps < angles; ++steps) {
            const std::complex<double> turn = std::polar(1.0, 2 * std::numbers::pi * steps / angles);
            if (const double score = pearson(reference, turned); score > best.back())
                best = {turn.real(), turn.imag(), 0, 0, score};
            for (auto ring = turned.begin(); ring != turned.end(); ring += angles)
                std::rotate(ring, ring + angles - 1, ring + angles);
        }
        values.insert(values.end(), best.begin(), best.end());
    }
    return values;
}

Values search_turns(Backend& backend, Shape shape) {
    const Shape polar = polar_for(shape);
    const auto spectra = [&](const Stack& stack, bool reversed) {
        const Images source(backend, stack);
        const Images values(backend, polar, stack.count());
        const Images squares(backend, polar, stack.count());
        cart2polar(backend, source.view, reversed, values.view, squares.view.data);
        return std::pair{Transformed(backend, values.view), Transformed(backend, squares.view)};
    };
    const auto [references, reference_squares] = spectra(Stack::samples(shape, offset), false);
    const auto [images, image_squares] = spectra(turned_samples(shape), true);
    const Search found(backend, images.view.count);
    TurnSearch search(backend, polar, PolarForm::planes, images.view.count);
    search.compose_best({references.view, reference_squares.view.data}, {images.view, image_squares.view.data},
                        found.registration());
    return found.values();
}

Trials search_trials(Values (*exact)(Shape), Values (*run)(Backend&, Shape)) {
    Trials trials;
    for (const Shape shape : shapes)
        trials.push_back(
            {to_string(shape), 1, [=] { return exact(shape); }, [=](Backend& backend) { return run(backend, shape); }});
    return trials;
}

}  // namespace

Trials convolution_trials() {
    // The GPU has a kernel for each of these powers of two, one for a few lags, and cuFFT for the rest.
    const std::vector<std::pair<Shape, Shape>> cases{
        {{64, 64}, {64, 64}},         {{128, 128}, {128, 128}}, {{256, 256}, {256, 256}}, {{512, 512}, {512, 512}},
        {{1024, 1024}, {1024, 1024}}, {{45, 37}, {45, 37}},     {{140, 140}, {33, 33}},   {{53, 46}, {5, 43}},
        {{31, 96}, {31, 85}},         {{53, 47}, {5, 7}},       {{200, 180}, {171, 3}}};
    Trials trials;
    for (const auto& sizes : cases) {
        const Shape shape = sizes.first;
        const Shape lags = sizes.second;
        simulation::Random random(shape.pixels(), 0);
        const Stack images(shape, tabulate(shape, 2, [&](size_t image, int, int) {
                               return random.uniform(-1, 1) + (image == 0 ? 0 : 60000);
                           }));
        Stack kernel(shape, Values(shape.pixels()));
        for (const float tap : {0.5F, -0.25F, 1.F})
            kernel.pixels[static_cast<size_t>(random.uniform(0, static_cast<double>(shape.pixels())))] = tap;
        trials.push_back({fmt::format("{} lags of {}", to_string(lags), to_string(shape)), lags.pixels(),
                          [=] { return direct_convolution(kernel, images, lags); },
                          [=](Backend& backend) {
                              return convolved(backend, {backend, Images(backend, kernel).view},
                                               {backend, Images(backend, images).view}, shape, lags)
                                  .values();
                          }});
    }
    return trials;
}

Trials side_information_trials() {
    Trials trials;
    for (const Shape shape : shapes) {
        const auto exact = [=] {
            const Stack mask = masked_and_padded(Stack::disc(shape));
            const Stack images = masked_and_padded(Stack::samples(shape, 60000));
            const Stack squares(images.shape, squared({images.pixels.begin(), images.pixels.end()}));
            return joined(direct_convolution(mask, images, mask.shape), direct_convolution(mask, squares, mask.shape));
        };
        const auto run = [=](Backend& backend) {
            const Masked images(backend, Stack::samples(shape, 60000), Orientation::upright);
            return joined(images.sums->values(), images.square_sums->values());
        };
        trials.push_back({to_string(shape), padded_for(shape).pixels(), exact, run});
    }
    return trials;
}

Trials shift_search_trials() {
    return search_trials(direct_shifts, [](Backend& backend, Shape shape) {
        return search_shifts(backend, shape, [] { return Values{}; });
    });
}

Trials turn_search_trials() { return search_trials(direct_turns, search_turns); }

Trials both_searches_trials() {
    return search_trials([](Shape shape) { return joined(direct_shifts(shape), direct_turns(shape)); },
                         [](Backend& backend, Shape shape) {
                             return search_shifts(backend, shape,
                                                  [&] { return search_turns(*backend.another_queue(), shape); });
                         });
}

}  // namespace corral::crosscheck
