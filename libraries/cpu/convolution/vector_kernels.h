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

/// The steps of a line's transform, and the twiddles that follow them on the way to a spectrum and back.
struct LinePlan : convolution::LineRadices {
    using Twiddles = std::vector<std::complex<float>>;
    Twiddles to_outer = convolution::tile_twiddles(middle * inner, outer);
    Twiddles to_middle = convolution::tile_twiddles(inner, middle);
    Twiddles from_inner = convolution::tile_twiddles(outer * middle, inner);
    Twiddles from_middle = convolution::tile_twiddles(outer, middle);

    explicit LinePlan(LineRadices radices) : LineRadices(radices) {}
};

/// What all the tiles of a filter share.
struct TilePlan {
    LinePlan across;
    LinePlan down;

    Shape tile() const { return {across.length(), down.length()}; }
    // With room for the gaps that keep values in different sets of the cache.
    static size_t stored(int length) { return round_up(length, widest_vector) + convolution::tile_radices.back() + 1; }
    size_t floats_of_rows(int rows) const { return stored(rows) * across.length() * 2; }
    size_t tile_floats() const { return floats_of_rows(down.length()); }
    size_t line_floats() const { return stored(std::max(across.length(), down.length())) * widest_vector * 2; }
};

// A thread does a whole tile, with a tile and two lines of scratch memory.
void transform_taps(const TilePlan& plan, ImagesView<const float> taps, float* spectrum, float* scratch);
/// Tiles are counted across, then down, then through the images.
void filter_tile(const TilePlan& plan, const float* spectrum, const convolution::Filtering& job,
                 const convolution::Tiling& tiling, size_t index, float* scratch);

/// The spectra of a tile's first rows; the others are zero.
struct RowSpectra {
    float* values;
    int rows;
};

/// One of the passes that threads share over a long tile. Of its taps only the rows' spectra are kept: to transform
/// their columns again costs no more than to fetch them from memory.
struct LongPass {
    enum class Kind { read_rows, filter_columns, write_rows };
    Kind kind;
    RowSpectra tile;
    RowSpectra taps;
    size_t image;
};
/// Does `widest_vector` rows or columns from `first` on, with two lines of scratch memory.
void run_long_pass(const TilePlan& plan, const LongPass& pass, const convolution::Filtering& job,
                   const convolution::Tiling& tiling, int first, float* scratch);

}  // namespace corral::cpu
