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

/// Transforms of a line, seen as a square of radix x radix values. Spectra stay transposed, which a product does not
/// mind, and so every step is in place.
class Lines {
public:
    Lines(int radix, const std::complex<float>* twiddles)
        : radix_(radix),
          pitch_(radix % widest_vector == 0 ? radix + 1 : radix),  // or a column would share one set of the cache
          twiddles_(twiddles),
          plain_(convolution::with_radix(radix, [](auto known) -> Step { return transform_step<known(), false>; })),
          twiddled_(convolution::with_radix(radix, [](auto known) -> Step { return transform_step<known(), true>; })) {}

    /// Where a value is stored. The `lanes` values from any multiple of `lanes` on are together.
    ptrdiff_t place(int index) const { return index + (pitch_ - radix_) * (index / radix_); }
    ptrdiff_t storage() const { return pitch_ * radix_; }

    void to_spectrum(Complex* line) const {
        for (ptrdiff_t i = 0; i < radix_; ++i) twiddled_(line + i, pitch_, twiddles_ + i * radix_);
        for (ptrdiff_t i = 0; i < radix_; ++i) plain_(line + i * pitch_, 1, nullptr);
    }

    void from_spectrum(Complex* line) const {
        for (ptrdiff_t i = 0; i < radix_; ++i) twiddled_(line + i * pitch_, 1, twiddles_ + i * radix_);
        for (ptrdiff_t i = 0; i < radix_; ++i) plain_(line + i, pitch_, nullptr);
    }

    /// Both ways, with the product between them.
    void filter(Complex* line, const Complex* taps) const {
        for (ptrdiff_t i = 0; i < radix_; ++i) twiddled_(line + i, pitch_, twiddles_ + i * radix_);
        for (ptrdiff_t i = 0; i < radix_; ++i, taps += pitch_) {
            Complex* row = line + i * pitch_;
            plain_(row, 1, nullptr);
            for (int j = 0; j < radix_; ++j) row[j] = conjugate_times(row[j], taps[j]);
            twiddled_(row, 1, twiddles_ + i * radix_);
        }
        for (ptrdiff_t i = 0; i < radix_; ++i) plain_(line + i, pitch_, nullptr);
    }

private:
    using Step = void (*)(Complex*, ptrdiff_t, const std::complex<float>*);

    int radix_;
    ptrdiff_t pitch_;
    const std::complex<float>* twiddles_;
    Step plain_;
    Step twiddled_;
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

/// A tile in scratch memory, stored as strips of `lanes` columns. Rows pass through a line, `lanes` of them at a time.
class Tile {
public:
    Tile(const TilePlan& plan, float* values, float* lines)
        : shape_(plan.radices.tile()),
          across_(plan.radices.across, plan.twiddles_across),
          down_(plan.radices.down, plan.twiddles_down),
          values_(reinterpret_cast<Complex*>(values)),
          line_(reinterpret_cast<Complex*>(lines)),
          rows_{lines + plan.line_floats(), staged_pitch(shape_.width), lanes * staged_pitch(shape_.width)} {}

    /// Reads `rows` rows of the padded image from (x, y) on, and transforms them.
    void read(const Filtering& job, const Tiling& tiling, size_t image, int x, int y, int rows) {
        const Shape wanted{std::min(shape_.width, tiling.across.inputs - x), lanes};
        std::fill_n(rows_.first, 2 * rows_.imaginary, 0.0F);
        for (int top = 0; top < rows; top += lanes) {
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
                strip[down_.place(y)] = scaled(strip[down_.place(y)], 1.0F / static_cast<float>(shape_.pixels()));
        }
    }

    void filter_columns(const float* spectrum) {
        for (int left = 0; left < shape_.width; left += lanes)
            down_.filter(completed_strip(left), reinterpret_cast<const Complex*>(spectrum) + strip_start(left));
    }

    /// Transforms the rows back into a patch of the upper half, and its twin in the lower half.
    void write(const Filtering& job, const Tiling& tiling, const Patch& patch) {
        const auto [width, height] = patch.shape;
        for (int top = 0; top < height; top += lanes) {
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
    ptrdiff_t strip_start(int left) const { return left / lanes * (down_.storage() + 1); }
    Complex* completed_strip(int left) const {
        Complex* strip = values_ + strip_start(left);
        std::fill(strip + down_.place(rows_read_), strip + down_.storage(), Complex{constant(0), constant(0)});
        return strip;
    }

    Square in_rows(int left) const { return {rows_.first + left, rows_.pitch, rows_.imaginary}; }
    Square in_line(int left) const { return square_at(line_ + across_.place(left)); }
    Square in_tile(int left, int top) const { return square_at(values_ + strip_start(left) + down_.place(top)); }

    Shape shape_;
    Lines across_;
    Lines down_;
    Complex* values_;
    Complex* line_;
    Square rows_;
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
    tile.filter_columns(plan.spectrum);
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
