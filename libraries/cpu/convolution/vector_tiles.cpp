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
#include "backend/complex.inc.h"
// The transforms build on the arithmetic.
#include "backend/butterflies.inc.h"

/// Transforms `Radix` values in place, and multiplies them by the twiddles if there are any.
template <int Radix, bool Twiddled>
HWY_NOINLINE void transform_step(Complex* first, ptrdiff_t stride, const std::complex<float>* twiddles) {
    Complex input[Radix];
    Complex output[Radix];
    HWY_UNROLL(32)
    for (int i = 0; i < Radix; ++i) input[i] = first[i * stride];
    transform<Radix>(input, output);
    first[0] = output[0];
    HWY_UNROLL(32)
    for (int i = 1; i < Radix; ++i)
        first[i * stride] =
            Twiddled ? output[i] * Complex{constant(twiddles[i].real()), constant(twiddles[i].imag())} : output[i];
}

/// The functions for one radix.
struct Step {
    using Function = void (*)(Complex*, ptrdiff_t, const std::complex<float>*);
    Function plain;
    Function twiddled;

    explicit Step(int radix)
        : plain(convolution::with_radix(radix, [](auto known) -> Function { return transform_step<known(), false>; })),
          twiddled(
              convolution::with_radix(radix, [](auto known) -> Function { return transform_step<known(), true>; })) {}
};

/// Transforms of a line, seen as `outer` planes of `middle` x `inner` values. Spectra stay transposed, which a product
/// does not mind, and so every step is in place.
class Lines {
public:
    explicit Lines(const LinePlan& plan)
        : plan_(plan),
          plane_(plan.middle * plan.inner),
          pitch_(plane_ % widest_vector == 0 ? plane_ + 1 : plane_),  // or a column would share one set of the cache
          outer_(plan.outer),
          middle_(plan.middle),
          inner_(plan.inner) {}

    /// Where a value is stored. The `lanes` values from any multiple of `lanes` on are together.
    ptrdiff_t place(int index) const { return index + (pitch_ - plane_) * (index / plane_); }
    ptrdiff_t storage() const { return pitch_ * plan_.outer; }

    void to_spectrum(Complex* line) const {
        begin(line);
        for (ptrdiff_t i = 0; i < plan_.outer; ++i) plane_to_spectrum(line + i * pitch_);
    }

    void from_spectrum(Complex* line) const {
        for (ptrdiff_t i = 0; i < plan_.outer; ++i) plane_from_spectrum(line + i * pitch_, i);
        end(line);
    }

    /// Both ways, with the product between them.
    void filter(Complex* line, const Complex* taps) const {
        begin(line);
        for (ptrdiff_t i = 0; i < plan_.outer; ++i, taps += pitch_) {
            Complex* plane = line + i * pitch_;
            plane_to_spectrum(plane);
            for (int j = 0; j < plane_; ++j) plane[j] = conjugate_times(plane[j], taps[j]);
            plane_from_spectrum(plane, i);
        }
        end(line);
    }

private:
    void begin(Complex* line) const {
        for (ptrdiff_t i = 0; i < plane_; ++i) outer_.twiddled(line + i, pitch_, &plan_.to_outer[i * plan_.outer]);
    }

    void plane_to_spectrum(Complex* plane) const {
        if (plan_.middle > 1)
            for (ptrdiff_t i = 0; i < plan_.inner; ++i)
                middle_.twiddled(plane + i, plan_.inner, &plan_.to_middle[i * plan_.middle]);
        for (ptrdiff_t i = 0; i < plan_.middle; ++i) inner_.plain(plane + i * plan_.inner, 1, nullptr);
    }

    void plane_from_spectrum(Complex* plane, ptrdiff_t index) const {
        for (ptrdiff_t i = 0; i < plan_.middle; ++i)
            inner_.twiddled(plane + i * plan_.inner, 1, &plan_.from_inner[(index + i * plan_.outer) * plan_.inner]);
        if (plan_.middle > 1)
            for (ptrdiff_t i = 0; i < plan_.inner; ++i)
                middle_.twiddled(plane + i, plan_.inner, &plan_.from_middle[index * plan_.middle]);
    }

    void end(Complex* line) const {
        for (ptrdiff_t i = 0; i < plane_; ++i) outer_.plain(line + i, pitch_, nullptr);
    }

    const LinePlan& plan_;
    int plane_;
    ptrdiff_t pitch_;
    Step outer_;
    Step middle_;
    Step inner_;
};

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

/// Where a square of `lanes` x `lanes` complex values is. Distances are in floats.
struct Square {
    float* first;
    ptrdiff_t pitch;
    ptrdiff_t imaginary;  ///< from a real part to its imaginary part
};

Square square_at(Complex* values) { return {reinterpret_cast<float*>(values), ptrdiff_t{2} * lanes, lanes}; }

HWY_NOINLINE void transpose(const Square& from, const Square& to) {
    for (int part = 0; part < 2; ++part)
        transpose(from.first + part * from.imaginary, from.pitch, to.first + part * to.imaginary, to.pitch);
}

/// A tile, stored as strips of `lanes` columns. Rows pass through a line, `lanes` of them at a time.
class Tile {
public:
    Tile(const TilePlan& plan, RowSpectra stored, float* lines)
        : shape_(plan.tile()),
          across_(plan.across),
          down_(plan.down),
          values_(reinterpret_cast<Complex*>(stored.values)),
          strip_length_(down_.place(round_up(stored.rows, lanes))),
          line_(reinterpret_cast<Complex*>(lines)),
          rows_{lines + plan.line_floats(), staged_pitch(shape_.width), lanes * staged_pitch(shape_.width)} {}

    /// Reads and transforms some rows of the tile that begins at (x, y) of the padded image.
    void read(const Filtering& job, const Tiling& tiling, size_t image, int x, int y, int first_row, int rows) {
        const Shape wanted{std::min(shape_.width, tiling.across.inputs - x), lanes};
        for (int i = 0; i < 2 * lanes; ++i)
            std::fill_n(rows_.first + i * rows_.pitch + wanted.width, shape_.width - wanted.width, 0.0F);
        for (int top = first_row; top < rows; top += lanes) {
            read_padded(job, {image, x, y + top, wanted}, rows_.first, rows_.pitch);
            read_padded(job, {image, x, y + top + tiling.down.outputs, wanted}, rows_.first + rows_.imaginary,
                        rows_.pitch);
            for (int left = 0; left < shape_.width; left += lanes) transpose(in_rows(left), in_line(left));
            across_.to_spectrum(line_);
            for (int left = 0; left < shape_.width; left += lanes) transpose(in_line(left), in_tile(left, top));
        }
        rows_read_ = round_up(rows, lanes);
    }

    void make_spectrum() {
        for (int left = 0; left < shape_.width; left += lanes) {
            Complex* strip = completed_strip(left);
            down_.to_spectrum(strip);
            for (int y = 0; y < shape_.height; ++y)
                strip[down_.place(y)] = 1.0F / static_cast<float>(shape_.pixels()) * strip[down_.place(y)];
        }
    }

    void filter_columns(const float* spectrum) {
        for (int left = 0; left < shape_.width; left += lanes)
            down_.filter(completed_strip(left), reinterpret_cast<const Complex*>(spectrum) + strip_start(left));
    }

    /// For a tile that stores only some of its rows, as `taps` does. Both lines serve as columns here.
    void filter_long_strip(const Tile& taps, int left, int outputs) {
        auto* spectrum = reinterpret_cast<Complex*>(rows_.first);
        const float scale = 1.0F / static_cast<float>(shape_.pixels());
        const Complex* taps_strip = taps.values_ + taps.strip_start(left);
        for (ptrdiff_t i = 0; i < taps.strip_length_; ++i) spectrum[i] = scale * taps_strip[i];
        clear_from(spectrum, taps.strip_length_);
        down_.to_spectrum(spectrum);

        Complex* strip = values_ + strip_start(left);
        std::copy_n(strip, strip_length_, line_);
        clear_from(line_, strip_length_);
        down_.filter(line_, spectrum);
        std::copy_n(line_, down_.place(round_up(outputs, lanes)), strip);
    }

    /// Transforms the rows from `first_row` on back into a patch of the upper half, and its twin in the lower half.
    void write(const Filtering& job, const Tiling& tiling, const Patch& patch, int first_row) {
        const auto [width, height] = patch.shape;
        for (int top = first_row; top < height; top += lanes) {
            for (int left = 0; left < shape_.width; left += lanes) transpose(in_tile(left, top), in_line(left));
            across_.from_spectrum(line_);
            for (int left = 0; left < width; left += lanes) transpose(in_line(left), in_rows(left));
            Patch rows{patch.image, patch.x, patch.y + top, {width, std::min(lanes, height - top)}};
            write_result(job, rows, rows_.first, rows_.pitch);
            rows.y += tiling.down.outputs;
            rows.shape.height = std::min(rows.shape.height, job.result.shape.height - rows.y);
            write_result(job, rows, rows_.first + rows_.imaginary, rows_.pitch, -1);
        }
    }

private:
    ptrdiff_t strip_start(int left) const { return left / lanes * (strip_length_ + 1); }
    void clear_from(Complex* column, ptrdiff_t place) const {
        std::fill(column + place, column + down_.storage(), Complex{constant(0), constant(0)});
    }
    Complex* completed_strip(int left) const {
        Complex* strip = values_ + strip_start(left);
        clear_from(strip, down_.place(rows_read_));
        return strip;
    }

    Square in_rows(int left) const { return {rows_.first + left, rows_.pitch, rows_.imaginary}; }
    Square in_line(int left) const { return square_at(line_ + across_.place(left)); }
    Square in_tile(int left, int top) const { return square_at(values_ + strip_start(left) + down_.place(top)); }

    Shape shape_;
    Lines across_;
    Lines down_;
    Complex* values_;
    ptrdiff_t strip_length_;
    Complex* line_;
    Square rows_;
    int rows_read_ = 0;
};

}  // namespace

void transform_taps_tile(const TilePlan& plan, ImagesView<const float> taps, float* spectrum, float* scratch) {
    Tile tile(plan, {spectrum, plan.down.length()}, scratch + plan.tile_floats());
    tile.read(convolution::padding_of(taps), Tiling::single(plan.tile()), 0, 0, 0, 0, taps.shape.height);
    tile.make_spectrum();
}

void filter_image_tile(const TilePlan& plan, const float* spectrum, const Filtering& job, const Tiling& tiling,
                       size_t index, float* scratch) {
    const auto [across, down] = tiling;
    const int column = static_cast<int>(index % across.tiles);
    const int row = static_cast<int>(index / across.tiles % down.tiles);
    const Patch patch{index / across.tiles / down.tiles, column * across.step, row * down.step,
                      Shape{across.outputs_of(column), down.outputs_of(row)}};
    Tile tile(plan, {scratch, plan.down.length()}, scratch + plan.tile_floats());
    tile.read(job, tiling, patch.image, patch.x, patch.y, 0, patch.shape.height + down.inputs - down.outputs);
    tile.filter_columns(spectrum);
    tile.write(job, tiling, patch, 0);
}

void run_long_tile_pass(const TilePlan& plan, const LongPass& pass, const Filtering& job, const Tiling& tiling,
                        int first, float* scratch) {
    Tile tile(plan, pass.tile, scratch);
    const int end = first + widest_vector;
    if (pass.kind == LongPass::Kind::read_rows)
        tile.read(job, tiling, pass.image, 0, 0, first, std::min(end, pass.tile.rows));
    else if (pass.kind == LongPass::Kind::write_rows)
        tile.write(job, tiling, {pass.image, 0, 0, {tiling.across.outputs, std::min(end, tiling.down.outputs)}}, first);
    else
        for (int left = first; left < end; left += lanes)
            tile.filter_long_strip(Tile(plan, pass.taps, scratch), left, tiling.down.outputs);
}

}  // namespace corral::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace corral::cpu {

HWY_EXPORT(transform_taps_tile);
HWY_EXPORT(filter_image_tile);
HWY_EXPORT(run_long_tile_pass);

void transform_taps(const TilePlan& plan, ImagesView<const float> taps, float* spectrum, float* scratch) {
    HWY_DYNAMIC_DISPATCH(transform_taps_tile)(plan, taps, spectrum, scratch);
}

void filter_tile(const TilePlan& plan, const float* spectrum, const convolution::Filtering& job,
                 const convolution::Tiling& tiling, size_t index, float* scratch) {
    HWY_DYNAMIC_DISPATCH(filter_image_tile)(plan, spectrum, job, tiling, index, scratch);
}

void run_long_pass(const TilePlan& plan, const LongPass& pass, const convolution::Filtering& job,
                   const convolution::Tiling& tiling, int first, float* scratch) {
    HWY_DYNAMIC_DISPATCH(run_long_tile_pass)(plan, pass, job, tiling, first, scratch);
}

}  // namespace corral::cpu
#endif
