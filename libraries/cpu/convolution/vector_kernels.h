#pragma once

#include <algorithm>
#include <atomic>

#include "backend/convolution/filtering.h"
#include "backend/convolution/tiling.h"

// The work of one thread, compiled for each instruction set. Scratch memory is aligned to 64 bytes.

namespace corral::cpu {

/// The most floats in a vector.
inline constexpr int widest_vector = 16;

/// A rectangle of one image of a job.
struct Patch {
    size_t image;
    int x;
    int y;
    Shape shape;
};

inline void report_spoiled(const convolution::Filtering& job) { std::atomic_ref(*job.spoiled).store(1); }

/// Fills a patch of the padded image, less its level, into rows that are `pitch` apart.
void read_padded(const convolution::Filtering& job, const Patch& patch, float* values, ptrdiff_t pitch);
/// Writes `sign` times the values, and the level, to a patch of the result.
void write_result(const convolution::Filtering& job, const Patch& patch, const float* values, ptrdiff_t pitch,
                  float sign = 1);

inline constexpr Shape direct_patch{1024, 48};
/// An odd number of cache lines, so that the rows do not evict each other.
inline ptrdiff_t staged_pitch(int width) { return round_up(width, 2 * widest_vector) + widest_vector; }
inline size_t direct_scratch_floats(Shape taps) {
    return static_cast<size_t>(staged_pitch(direct_patch.width + taps.width)) * (direct_patch.height + taps.height);
}
void sum_directly(const convolution::Filtering& job, ImagesView<const float> taps, const Patch& patch, float* scratch);

/// What all the tiles of a filter share.
struct TilePlan {
    convolution::TileRadices radices;
    const std::complex<float>* twiddles_across;
    const std::complex<float>* twiddles_down;
    float* spectrum;  ///< of the taps, laid out as a tile is

    // With room for the gaps that keep values in different sets of the cache.
    static size_t stored_side(int radix) { return radix * radix + convolution::tile_radices.back() + 1; }
    size_t tile_floats() const { return stored_side(radices.down) * radices.tile().width * 2; }
    size_t line_floats() const { return stored_side(radices.across) * widest_vector * 2; }
    size_t scratch_floats() const { return tile_floats() + 2 * line_floats(); }
};
void transform_taps(const TilePlan& plan, ImagesView<const float> taps, float* scratch);
/// Tiles are counted across, then down, then through the images.
void filter_tile(const TilePlan& plan, const convolution::Filtering& job, const convolution::Tiling& tiling,
                 size_t index, float* scratch);

}  // namespace corral::cpu
