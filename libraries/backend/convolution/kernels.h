#pragma once

#include <memory>
#include <optional>
#include <span>
#include <stdexcept>

#include "backend/convolution/filtering.h"
#include "backend/convolution/spectra.h"
#include "backend/convolution/tiling.h"

// What a backend implements for convolution. convolution/convolver.h is the way to use it.

namespace corral::convolution {

/// The plans and the memory of one algorithm, for taps of one shape.
class Filter {
public:
    Filter() = default;
    Filter(const Filter&) = delete;
    Filter& operator=(const Filter&) = delete;
    virtual ~Filter() = default;

    /// Sets the taps for what follows. They are in ordinary host memory, and may be reused at once.
    virtual void load(std::span<const float> taps) = 0;
    virtual void apply(const Filtering& job) = 0;
};

/// The job that reads taps as an image among zeros.
inline Filtering padding_of(ImagesView<const float> taps) {
    return {.images = taps,
            .result = {},
            .across = {taps.shape.width, 0, Border::zero},
            .down = {taps.shape.height, 0, Border::zero}};
}

/// Measured times in picoseconds, from which the fastest algorithm is chosen. Only their ratios matter.
struct Costs {
    double direct_pixel;
    /// For one pass over one complex value of a tile, by radix.
    std::array<double, tile_radices.size()> tile_row;
    std::array<double, tile_radices.size()> tile_column;
    /// For each pixel of a padded whole image.
    double packed_pixel;
    double real_pixel;
    /// For one pass over one complex value of a long tile; none if the backend has no such filter.
    std::optional<double> long_tile = std::nullopt;
};

/// Images are in device memory.
class Kernels {
public:
    virtual ~Kernels() = default;

    virtual Costs costs(Shape taps) const = 0;
    /// For Filtering::spoiled: both the host and the device can write to it.
    virtual int* flag() = 0;

    virtual std::unique_ptr<Filter> direct_filter(Shape taps) = 0;
    virtual std::unique_ptr<Filter> tile_filter(Shape taps, TileRadices radices) = 0;
    virtual std::unique_ptr<Filter> long_tile_filter(Shape /*taps*/, const LongTile& /*tile*/) {
        throw std::logic_error("this backend has no long tiles");
    }

    // The steps around the transforms of whole images, for the job's images from `first` on.
    virtual void measure_levels(const Filtering& job) = 0;
    virtual void pad(const Filtering& job, size_t first, ImagesView<float> padded) = 0;
    virtual void modulate(const Modulation& modulation) = 0;
    virtual void crop(ImagesView<const float> padded, const Filtering& job, size_t first) = 0;
};

}  // namespace corral::convolution
