#include "iterative/chains.h"

#include <algorithm>

#include "backend/image_operations.h"

namespace corral::iterative {
namespace {

constexpr int angles = 360;
constexpr int rounds = 3;

/// One image of `value(x, y)`, and then its negative.
template <typename Value>
std::vector<float> with_either_sign(Shape shape, const Value& value) {
    std::vector<float> values;
    for (const float sign : {1.F, -1.F})
        for (int y = 0; y < shape.height; ++y)
            for (int x = 0; x < shape.width; ++x) values.push_back(sign * value(x, y));
    return values;
}

/// A shift step needs a padded image and its square, and a turn step a polar image; they take turns in one array.
size_t reals_per_pair(const Geometry& geometry) {
    return std::max(2 * geometry.padded.pixels(), geometry.polar.pixels());
}
size_t frequencies_per_pair(const Geometry& geometry) {
    return std::max(2 * spectrum_shape(geometry.padded).pixels(), spectrum_shape(geometry.polar).pixels());
}

}  // namespace

Geometry::Geometry(float mask_radius_px, float longest_shift_px)
    : radius(std::max(mask_radius_px, 2.F)),
      max_shift(longest_shift_px),
      // Masks that are a radius apart overlap too little.
      reach(static_cast<int>(std::min(max_shift, radius))),
      polar{angles, static_cast<int>(radius) + 1} {
    // Multiples of 16 transform up to twice as fast as the sizes around them.
    const int side = 8 * fast_fft_size(divide_rounding_up(2 * static_cast<int>(radius) + 1 + reach, 8));
    padded = {side, side};
}

size_t Chains::bytes_per_pair(const Geometry& geometry) {
    // The transforms and convolutions take about as much again.
    return 2 * sizeof(float) * (reals_per_pair(geometry) + 2 * frequencies_per_pair(geometry));
}

Chains::Chains(Backend& backend, const Geometry& geometry, size_t capacity)
    : backend_(backend),
      geometry_(geometry),
      capacity_(capacity),
      // A ring counts by its length, so that every pixel has the same say in the turn.
      ring_weights_(backend,
                    with_either_sign(geometry.polar, [](int, int radius) { return static_cast<float>(radius); })),
      mask_spectrum_(backend, spectrum_shape(geometry.padded).pixels()),
      overlap_(backend, geometry.lags().pixels()),
      resampled_(backend, capacity * reals_per_pair(geometry)),
      spectra_(backend, capacity * frequencies_per_pair(geometry)),
      sums_(backend, 2 * capacity * geometry.lags().pixels()),
      padded_fft_(backend, {extent_of(geometry.padded), 2 * capacity}),
      ring_fft_(backend, {{geometry.polar.width}, capacity * geometry.polar.height}),
      shift_search_(backend, geometry.padded, geometry.padded, geometry.reach, 2 * capacity),
      turn_search_(backend, geometry.polar, PolarForm::rings, capacity) {
    const int centre = geometry.padded.width / 2;
    const std::vector<float> masks = with_either_sign(geometry.padded, [&](int x, int y) {
        return std::hypot(x - centre, y - centre) <= geometry.radius ? 1.F : 0.F;
    });
    mask_area_ = static_cast<float>(std::ranges::count(masks, 1.F));
    masks_ = Buffer<float>(backend, masks);
    padded_fft_.forward(masks_.data(), mask_spectrum_.data(), 1);
    const Spectra mask{mask_spectrum_.data(), spectrum_shape(geometry.padded)};
    shift_search_.convolution().run(mask, mask, overlap_.data(), 1);
}

// Only particles have transforms, and only they are reversed.
MaskedImages Chains::masked(ImagesView<const float> images, const Transform* transforms, const float* mask,
                            size_t count) {
    const ImagesView<float> padded{resampled_.data(), geometry_.padded, count};
    const Spectra spectra{spectra_.data(), spectrum_shape(padded.shape), 2 * count};
    const ImagesView<float> sums{sums_.data(), geometry_.lags(), 2 * count};
    transform_and_mask(backend_, images, transforms, mask, transforms != nullptr, padded, padded.image(count));
    padded_fft_.forward(padded.data, spectra_.data(), spectra.count);
    shift_search_.convolution().run({mask_spectrum_.data(), spectra.shape}, spectra, sums.data, sums.count);
    return {spectra.slice(0, count), sums.slice(0, count), sums.slice(count, count)};
}

Spectra Chains::rings(ImagesView<const float> images, const Transform* transforms, const float* weights, size_t count) {
    transform_to_rings(backend_, images, transforms, weights, transforms != nullptr,
                       {resampled_.data(), geometry_.polar, count});
    ring_fft_.forward(resampled_.data(), spectra_.data(), count * geometry_.polar.height);
    return {spectra_.data(), spectrum_shape(geometry_.polar), count};
}

void Chains::prepare(ImagesView<const float> references, const PreparedReferences& prepared) {
    const auto keep = [&](auto from, auto to) { backend_.copy(to.data, from.data, from.size() * sizeof(*from.data)); };
    const MaskedImages images = masked(references, nullptr, masks_.data(), references.count);
    keep(images.spectra, prepared.spectra);
    keep(images.sums, prepared.sums);
    keep(images.squares, prepared.squares);
    keep(rings(references, nullptr, nullptr, references.count), prepared.rings);
}

Registration Chains::registration(const Pairs& pairs) const {
    return {pairs.transforms, pairs.peaks, pairs.count, geometry_.max_shift, true};
}

void Chains::shift(const Pairs& pairs, size_t poses) {
    const float* mask = masks_.data() + (pairs.negated ? geometry_.padded.pixels() : 0);
    const PreparedReferences& references = pairs.references;
    shift_search_.compose_best({references.spectra, references.sums, references.squares},
                               masked(pairs.particles, pairs.transforms, mask, poses),
                               {{overlap_.data(), geometry_.lags()}, mask_area_}, registration(pairs));
}

void Chains::turn(const Pairs& pairs, size_t poses) {
    const float* weights = ring_weights_.data() + (pairs.negated ? geometry_.polar.pixels() : 0);
    turn_search_.compose_best({pairs.references.rings}, {rings(pairs.particles, pairs.transforms, weights, poses)},
                              registration(pairs));
}

void Chains::run(const Pairs& pairs, FirstStep first) {
    const size_t starting_poses = pairs.count / pairs.references.spectra.count;
    if (first == FirstStep::shift) shift(pairs, starting_poses);
    for (int round = 0; round < rounds; ++round) {
        turn(pairs, first == FirstStep::turn && round == 0 ? starting_poses : pairs.count);
        shift(pairs, pairs.count);
    }
}

}  // namespace corral::iterative
