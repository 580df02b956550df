// Padding, cropping and the direct sum.
#include <algorithm>

#include "cpu/convolution/vector_kernels.h"
#include "cpu/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/convolution/vector_rows.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace corral::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using convolution::Filtering;
constexpr hn::CappedTag<float, widest_vector> floats;
using Vector = hn::Vec<decltype(floats)>;
constexpr int lanes = hn::MaxLanes(floats);

/// A block of results is one vector wide. Its sums and as many rows of pixels fill half of the registers each.
constexpr int block_rows = lanes == widest_vector ? 12 : 6;
static_assert(direct_patch.height % block_rows == 0);
/// Single precision stays accurate over this many terms.
constexpr int most_terms = 256;

/// The rows of a patch are too short for the hardware to fetch ahead.
constexpr ptrdiff_t rows_ahead = 2;

using Block = std::array<Vector, block_rows>;

/// Goes down one column of taps. Each row of pixels is loaded once, and slides up through a window of registers.
class Column {
public:
    HWY_INLINE Column(const float* pixels, ptrdiff_t pitch, const float* taps, ptrdiff_t tap_pitch, int length)
        : pixels_(pixels), pitch_(pitch), tap_(taps), tap_pitch_(tap_pitch), taps_left_(length) {
        HWY_UNROLL(16)
        for (int row = 0; row < block_rows - 1; ++row, pixels_ += pitch) window_[row] = hn::LoadU(floats, pixels_);
    }

    template <int... Turn>
    HWY_INLINE void add_to(Block& sums, std::integer_sequence<int, Turn...> /*turns*/) {
        while ((add_tap<Turn>(sums) && ...)) {
        }
    }

private:
    /// False after the last tap.
    template <int Turn>
    HWY_INLINE bool add_tap(Block& sums) {
        window_[(Turn + block_rows - 1) % block_rows] = hn::LoadU(floats, pixels_);
        const Vector weight = hn::Set(floats, *tap_);
        HWY_UNROLL(16)
        for (int row = 0; row < block_rows; ++row)
            sums[row] = hn::MulAdd(weight, window_[(Turn + row) % block_rows], sums[row]);
        pixels_ += pitch_;
        tap_ += tap_pitch_;
        return --taps_left_ > 0;
    }

    Block window_;
    const float* pixels_;
    ptrdiff_t pitch_;
    const float* tap_;
    ptrdiff_t tap_pitch_;
    int taps_left_;
};

HWY_INLINE Block sum_piece(const float* pixels, ptrdiff_t pitch, const float* taps, ptrdiff_t tap_pitch, Shape piece) {
    Block sums;
    HWY_UNROLL(16)
    for (int row = 0; row < block_rows; ++row) sums[row] = hn::Zero(floats);
    for (int x = 0; x < piece.width; ++x)
        Column(pixels + x, pitch, taps + x, tap_pitch, piece.height)
            .add_to(sums, std::make_integer_sequence<int, block_rows>());
    return sums;
}

/// Sums pieces of many taps in single precision, and the pieces in double.
HWY_NOINLINE void sum_by_pieces(const float* pixels, ptrdiff_t pitch, ImagesView<const float> taps, float* block) {
    const auto [width, height] = taps.shape;
    const int piece_height = std::min(height, most_terms / 4);
    const int piece_width = most_terms / piece_height;
    std::array<double, size_t{block_rows} * lanes> totals{};
    for (int y = 0; y < height; y += piece_height)
        for (int x = 0; x < width; x += piece_width) {
            const Block sums = sum_piece(pixels + y * pitch + x, pitch, taps.data + ptrdiff_t{y} * width + x, width,
                                         {std::min(piece_width, width - x), std::min(piece_height, height - y)});
            HWY_UNROLL(16)
            for (ptrdiff_t row = 0; row < block_rows; ++row) hn::Store(sums[row], floats, block + row * lanes);
            for (size_t i = 0; i < totals.size(); ++i) totals[i] += block[i];
        }
    std::copy(totals.begin(), totals.end(), block);
}

}  // namespace

void read_patch(const Filtering& job, const Patch& patch, float* values, ptrdiff_t pitch) {
    const float level = job.level(patch.image);
    const int width = patch.shape.width;
    const int shift = patch.x - job.across.margin();
    const int inside_from = std::clamp(-shift, 0, width);
    const int inside_to = std::clamp(job.images.shape.width - shift, 0, width);
    for (int y = 0; y < patch.shape.height; ++y, values += pitch) {
        const float* row = job.row(patch.image, patch.y + y);
        if (row == nullptr) {
            std::fill_n(values, width, 0.0F);
            continue;
        }
        int x = 0;
        for (; x < inside_from; ++x) values[x] = job.padded(row, patch.x + x, level);
        for (; x + lanes <= inside_to; x += lanes) {
            __builtin_prefetch(row + x + shift + rows_ahead * job.images.shape.width);
            hn::StoreU(hn::LoadU(floats, row + x + shift) - hn::Set(floats, level), floats, values + x);
        }
        for (; x < width; ++x) values[x] = job.padded(row, patch.x + x, level);
    }
}

void write_patch(const Filtering& job, const Patch& patch, const float* values, ptrdiff_t pitch, float sign) {
    const float offset = job.level(patch.image) * job.gain;
    Vector nan_if_spoiled = hn::Zero(floats);
    bool finite = true;
    for (int y = 0; y < patch.shape.height; ++y, values += pitch) {
        float* row = job.result_row(patch.image, patch.y + y) + patch.x;
        int x = 0;
        for (; x + lanes <= patch.shape.width; x += lanes) {
            const Vector value =
                hn::MulAdd(hn::LoadU(floats, values + x), hn::Set(floats, sign), hn::Set(floats, offset));
            nan_if_spoiled = hn::Or(nan_if_spoiled, value - value);  // NOLINT(misc-redundant-expression)
            __builtin_prefetch(row + x + rows_ahead * job.result.shape.width, 1);
            hn::StoreU(value, floats, row + x);
        }
        for (; x < patch.shape.width; ++x) {
            row[x] = values[x] * sign + offset;
            finite &= std::isfinite(row[x]);
        }
    }
    if (!finite || !hn::AllFalse(floats, hn::IsNaN(nan_if_spoiled))) report_spoiled(job);
}

void sum_patch(const Filtering& job, ImagesView<const float> taps, const Patch& patch, float* staged) {
    const int staged_width = round_up(patch.shape.width, lanes) + taps.shape.width - 1;
    const ptrdiff_t pitch = staged_pitch(staged_width);
    const int overlap = taps.shape.height - 1;
    const ptrdiff_t result_pitch = job.result.shape.width;
    const Vector offset = hn::Set(floats, job.level(patch.image) * job.gain);
    Vector nan_if_spoiled = hn::Zero(floats);
    read_patch(job, {patch.image, patch.x, patch.y, {staged_width, overlap}}, staged, pitch);
    for (int top = 0; top < patch.shape.height; top += block_rows, staged += block_rows * pitch) {
        const int y = patch.y + top;
        const int rows = std::min(block_rows, patch.shape.height - top);
        read_patch(job, {patch.image, patch.x, y + overlap, {staged_width, block_rows}}, staged + overlap * pitch,
                   pitch);
        std::array<const float*, block_rows> next_rows;
        for (int row = 0; row < block_rows; ++row) {
            const float* next = job.row(patch.image, y + overlap + block_rows + row);
            next_rows[row] = (next == nullptr ? job.images.data : next) + patch.x;
        }
        for (int x = 0; x < patch.shape.width; x += lanes) {
            for (const float* row : next_rows) __builtin_prefetch(row + x, 0, 2);
            alignas(64) std::array<float, size_t{block_rows} * lanes> block;
            const Patch place{patch.image, patch.x + x, y, {std::min(lanes, patch.shape.width - x), rows}};
            if (taps.size() > most_terms) {
                sum_by_pieces(staged + x, pitch, taps, block.data());
                write_patch(job, place, block.data(), lanes, 1);
                continue;
            }
            const Block sums = sum_piece(staged + x, pitch, taps.data, taps.shape.width, taps.shape);
            if (place.shape != Shape{lanes, block_rows}) {
                HWY_UNROLL(16)
                for (ptrdiff_t row = 0; row < block_rows; ++row) hn::Store(sums[row], floats, &block[row * lanes]);
                write_patch(job, place, block.data(), lanes, 1);
                continue;
            }
            float* result = job.result_row(patch.image, y) + place.x;
            HWY_UNROLL(16)
            for (int row = 0; row < block_rows; ++row, result += result_pitch) {
                const Vector value = sums[row] + offset;
                nan_if_spoiled = hn::Or(nan_if_spoiled, value - value);  // NOLINT(misc-redundant-expression)
                hn::StoreU(value, floats, result);
            }
        }
    }
    if (!hn::AllFalse(floats, hn::IsNaN(nan_if_spoiled))) report_spoiled(job);
}

}  // namespace corral::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace corral::cpu {

HWY_EXPORT(read_patch);
HWY_EXPORT(write_patch);
HWY_EXPORT(sum_patch);

void read_padded(const convolution::Filtering& job, const Patch& patch, float* values, ptrdiff_t pitch) {
    HWY_DYNAMIC_DISPATCH(read_patch)(job, patch, values, pitch);
}

void write_result(const convolution::Filtering& job, const Patch& patch, const float* values, ptrdiff_t pitch,
                  float sign) {
    HWY_DYNAMIC_DISPATCH(write_patch)(job, patch, values, pitch, sign);
}

void sum_directly(const convolution::Filtering& job, ImagesView<const float> taps, const Patch& patch, float* scratch) {
    HWY_DYNAMIC_DISPATCH(sum_patch)(job, taps, patch, scratch);
}

}  // namespace corral::cpu
#endif
