// Transforms of tiles. Each lane of a vector belongs to a line of its own, so the butterflies need no shuffles.
#include <algorithm>
#include <bit>
#include <numbers>
#include <utility>

#include "backend/convolution/kernels.h"
#include "cpu/convolution/vector_kernels.h"
#include "cpu/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/convolution/vector_tiles.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace corral::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using convolution::Filtering;
using convolution::Tiling;
constexpr hn::CappedTag<float, widest_vector> floats;
constexpr int lanes = hn::MaxLanes(floats);

using Real = hn::Vec<decltype(floats)>;
HWY_INLINE Real constant(float value) { return hn::Set(floats, value); }
#include "backend/convolution/butterflies.inc.h"

/// Transforms a line of Radix^2 values; `output` may be `input`. `middle` has a spare value in each row, which keeps
/// its rows in different sets of the cache.
template <int Radix>
HWY_NOINLINE void transform_line(const Complex* input, const std::complex<float>* twiddles, Complex* middle,
                                 Complex* output) {
    constexpr ptrdiff_t pitch = Radix + 1;
    for (int a = 0; a < Radix; ++a, twiddles += Radix) {
        Complex values[Radix];
        transform<Radix, Radix>(input + a, values);
        middle[a] = values[0];
        HWY_UNROLL(32)
        for (int b = 1; b < Radix; ++b)
            middle[b * pitch + a] = values[b] * Complex{constant(twiddles[b].real()), constant(twiddles[b].imag())};
    }
    for (int b = 0; b < Radix; ++b) {
        Complex values[Radix];
        transform<Radix>(middle + b * pitch, values);
        HWY_UNROLL(32)
        for (int a = 0; a < Radix; ++a) output[a * Radix + b] = values[a];
    }
}

/// Transposes a square of vectors. Distances are in floats.
HWY_INLINE void transpose(const float* from, ptrdiff_t from_pitch, float* to, ptrdiff_t to_pitch) {
    std::array<Real, lanes> rows;
    HWY_UNROLL(16)
    for (int i = 0; i < lanes; ++i) rows[i] = hn::Load(floats, from + i * from_pitch);
#if HWY_TARGET != HWY_SCALAR
    HWY_UNROLL(4)
    for (int round = 0; round < std::countr_zero(unsigned{lanes}); ++round) {
        const auto before = rows;
        HWY_UNROLL(8)
        for (size_t i = 0; i < lanes / 2; ++i) {
            rows[i] = hn::ConcatEven(floats, before[2 * i + 1], before[2 * i]);
            rows[i + lanes / 2] = hn::ConcatOdd(floats, before[2 * i + 1], before[2 * i]);
        }
    }
#endif
    HWY_UNROLL(16)
    for (int i = 0; i < lanes; ++i) hn::Store(rows[i], floats, to + i * to_pitch);
}

/// One side of a run of squares: where the first is, and the floats between its rows and between squares.
struct Squares {
    float* first;
    ptrdiff_t row_pitch;
    ptrdiff_t square_pitch;
    ptrdiff_t imaginary;  ///< from a real part to its imaginary part
};

HWY_NOINLINE void transpose_squares(Squares from, Squares to, int count) {
    for (int i = 0; i < count; ++i, from.first += from.square_pitch, to.first += to.square_pitch)
        for (int part = 0; part < 2; ++part)
            transpose(from.first + part * from.imaginary, from.row_pitch, to.first + part * to.imaginary, to.row_pitch);
}

/// A tile in scratch memory, stored as strips of `lanes` columns.
class Tile {
public:
    Tile(const TilePlan& plan, float* values, float* lines)
        : plan_(plan),
          shape_(plan.radices.tile()),
          values_(values),
          rows_(lines),
          line_(reinterpret_cast<Complex*>(lines + plan.line_floats())),
          middle_(reinterpret_cast<Complex*>(lines + 2 * plan.line_floats())) {}

    /// Reads the padded image from (x, y) on, and transforms the rows.
    void read(const Filtering& job, const Tiling& tiling, size_t image, int x, int y, int rows) {
        const Squares pixels = row_squares();
        const Shape wanted{std::min(shape_.width, tiling.across.inputs - x), lanes};
        std::fill_n(rows_, 2 * pixels.imaginary, 0.0F);
        for (int top = 0; top < rows; top += lanes) {
            read_padded(job, {image, x, y + top, wanted}, rows_, pixels.row_pitch);
            read_padded(job, {image, x, y + top + tiling.down.outputs, wanted}, rows_ + pixels.imaginary,
                        pixels.row_pitch);
            transpose_squares(pixels, line_squares(), strips());
            transform_row();
            transpose_squares(line_squares(), tile_squares(top), strips());
        }
        rows_read_ = round_up(rows, lanes);
    }

    void make_spectrum() {
        for (int i = 0; i < strips(); ++i) {
            Complex* column = strip(values_, i);
            std::fill(column + rows_read_, column + shape_.height, Complex{constant(0), constant(0)});
            transform_column(column, column);
            for (int y = 0; y < shape_.height; ++y) column[y] = scaled(column[y], 1.0F / shape_.pixels());
        }
    }

    void filter_columns() {
        for (int i = 0; i < strips(); ++i) {
            Complex* column = strip(values_, i);
            const Complex* taps = strip(plan_.spectrum, i);
            std::fill(column + rows_read_, column + shape_.height, Complex{constant(0), constant(0)});
            transform_column(column, column);
            for (int y = 0; y < shape_.height; ++y) column[y] = conjugate_times(column[y], taps[y]);
            transform_column(column, column);
        }
    }

    /// Transforms the rows back into a patch of the upper half, and its twin in the lower half.
    void write(const Filtering& job, const Tiling& tiling, const Patch& patch) {
        const Squares pixels = row_squares();
        for (int top = 0; top < patch.shape.height; top += lanes) {
            transpose_squares(tile_squares(top), line_squares(), strips());
            transform_row();
            transpose_squares(line_squares(), pixels, divide_rounding_up(patch.shape.width, lanes));
            Patch rows{
                patch.image, patch.x, patch.y + top, {patch.shape.width, std::min(lanes, patch.shape.height - top)}};
            write_result(job, rows, rows_, pixels.row_pitch);
            rows.y += tiling.down.outputs;
            rows.shape.height = std::min(rows.shape.height, job.result.shape.height - rows.y);
            write_result(job, rows, rows_ + pixels.imaginary, pixels.row_pitch, -1);
        }
    }

private:
    static constexpr ptrdiff_t complex_floats = ptrdiff_t{2} * lanes;

    int strips() const { return shape_.width / lanes; }
    ptrdiff_t strip_floats() const { return complex_floats * (shape_.height + 1); }
    Complex* strip(float* tile, int index) const { return reinterpret_cast<Complex*>(tile + index * strip_floats()); }

    Squares row_squares() const {
        const ptrdiff_t pitch = staged_pitch(shape_.width);
        return {rows_, pitch, lanes, lanes * pitch};
    }
    Squares line_squares() const {
        return {reinterpret_cast<float*>(line_), complex_floats, lanes * complex_floats, lanes};
    }
    Squares tile_squares(int top) const {
        return {values_ + top * complex_floats, complex_floats, strip_floats(), lanes};
    }

    using LineTransform = decltype(&transform_line<convolution::tile_radices[0]>);
    static LineTransform transform_of(int radix) {
        return convolution::with_radix(radix, [](auto known) -> LineTransform { return transform_line<known()>; });
    }
    void transform_row() { transform_of(plan_.radices.across)(line_, plan_.twiddles_across, middle_, line_); }
    void transform_column(const Complex* input, Complex* output) {
        transform_of(plan_.radices.down)(input, plan_.twiddles_down, middle_, output);
    }

    const TilePlan& plan_;
    Shape shape_;
    float* values_;
    float* rows_;
    Complex* line_;
    Complex* middle_;
    int rows_read_ = 0;
};

}  // namespace

void transform_taps_tile(const TilePlan& plan, ImagesView<const float> taps, float* scratch) {
    Tile tile(plan, plan.spectrum, scratch + plan.tile_floats());
    tile.read(convolution::padding_of(taps), Tiling::single(plan.radices.tile()), 0, 0, 0, taps.shape.height);
    tile.make_spectrum();
}

void filter_image_tile(const TilePlan& plan, const Filtering& job, const Tiling& tiling, size_t index, float* scratch) {
    const auto [across, down] = tiling;
    const int column = static_cast<int>(index % across.tiles);
    const int row = static_cast<int>(index / across.tiles % down.tiles);
    const Patch patch{index / across.tiles / down.tiles, column * across.step, row * down.step,
                      Shape{across.outputs_of(column), down.outputs_of(row)}};
    Tile tile(plan, scratch, scratch + plan.tile_floats());
    tile.read(job, tiling, patch.image, patch.x, patch.y, patch.shape.height + down.inputs - down.outputs);
    tile.filter_columns();
    tile.write(job, tiling, patch);
}

}  // namespace corral::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace corral::cpu {

HWY_EXPORT(transform_taps_tile);
HWY_EXPORT(filter_image_tile);

void transform_taps(const TilePlan& plan, ImagesView<const float> taps, float* scratch) {
    HWY_DYNAMIC_DISPATCH(transform_taps_tile)(plan, taps, scratch);
}

void filter_tile(const TilePlan& plan, const convolution::Filtering& job, const convolution::Tiling& tiling,
                 size_t index, float* scratch) {
    HWY_DYNAMIC_DISPATCH(filter_image_tile)(plan, job, tiling, index, scratch);
}

}  // namespace corral::cpu
#endif
