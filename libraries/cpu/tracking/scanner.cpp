// The correlation surface by direct sums. For subsets of the usual sizes, 16-bit multiply-adds beat an FFT.
#include <numeric>

#define HWY_WANT_AVX3_DL

#include "cpu/simd_targets.h"
#include "cpu/tracking/point_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/tracking/scanner.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace corral::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using namespace tracking;

constexpr hn::CappedTag<float, 16> reals;
constexpr hn::RebindToSigned<decltype(reals)> integers;
using Integers = hn::Vec<decltype(integers)>;
constexpr int lanes = static_cast<int>(hn::MaxLanes(reals));

// Each vector of the window that is loaded serves several rows of cells and of the subset, all held in registers.
constexpr int cell_rows_at_once = 8;
constexpr int subset_rows_at_once = 4;

struct Grid {
    int32_t* values = nullptr;
    int stride = 0;
    int rows = 0;

    int32_t* row(int y) const { return values + y * stride; }
    int size() const { return stride * rows; }
};

/// Adds the products of each lane's two halves.
inline Integers multiply_pairs(Integers a, Integers b, Integers sum) {
#if HWY_TARGET == HWY_SCALAR
    const auto low = [](Integers v) { return hn::ShiftRight<16>(hn::ShiftLeft<16>(v)); };
    return sum + low(a) * low(b) + hn::ShiftRight<16>(a) * hn::ShiftRight<16>(b);
#elif HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
    // Highway 1.0.3 neither fuses the addition nor enables the intrinsic that does.
    asm("vpdpwssd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
    return sum;
#else
    const hn::Repartition<int16_t, decltype(integers)> halves;
    Integers other = hn::Zero(integers);
    const Integers some =
        hn::ReorderWidenMulAccumulate(integers, hn::BitCast(halves, a), hn::BitCast(halves, b), other, other);
    return sum + hn::RearrangeToOddPlusEven(some, other);
#endif
}

class Surface {
public:
    Surface(const Scan& scan, Scanner::Scratch& scratch)
        : scan_(scan), side_(scan.subset.side()), cells_(2 * scan.last_cell() + 1) {
        const int cell_stride = round_up(cells_, lanes);
        subset_ = {nullptr, round_up(side_ + 1, lanes), round_up(side_, subset_rows_at_once)};
        products_ = {nullptr, cell_stride, round_up(cells_, cell_rows_at_once)};
        window_ = {nullptr, cell_stride + subset_.stride + lanes, products_.rows + subset_.rows};
        sums_ = squares_ = products_;
        column_sums_ = column_squares_ = {nullptr, window_.stride, cells_};
        const std::array grids{&subset_, &window_, &products_, &sums_, &squares_, &column_sums_, &column_squares_};
        size_t size = 2 * lanes;
        for (const Grid* grid : grids) size += grid->size();
        if (scratch.integers.size() < size) scratch.integers.resize(size);
        if (std::ssize(scratch.ranks) < products_.size()) scratch.ranks.resize(products_.size());
        int32_t* next = scratch.integers.data();
        next += -(reinterpret_cast<uintptr_t>(next) / sizeof(int32_t)) % lanes;
        for (Grid* grid : grids) next = (grid->values = next) + grid->size();
        ranks_ = scratch.ranks.data();
    }

    Best search() {
        // No sum over a subset can then pass 31 bits, nor a pixel 15.
        const float limit = std::floor(std::sqrt(0x1p31F / scan_.subset.count())) - 1;
        quantise(scan_.subset, scan_.subset_mean, limit / 2 / scan_.subset_deviation, scan_.subset_mean, 0, subset_);
        quantise(scan_.window, scan_.level, limit / scan_.spread, scan_.padding, scan_.reach, window_);
        Moments<int32_t> subset;
        for (int i = 0; i < subset_.size(); ++i) {
            subset.sum += subset_.values[i];
            subset.squares += subset_.values[i] * subset_.values[i];
        }
        sum_columns();
        sum_rows(column_sums_, sums_);
        sum_rows(column_squares_, squares_);
        pair_up(subset_);
        pair_up(window_);
        for (int y = 0; y < cells_; y += cell_rows_at_once)
            for (int x = 0; x < cells_; x += lanes) correlate(x, y);
        return best({static_cast<float>(subset.sum), static_cast<float>(subset.squares)});
    }

private:
    /// Puts the patch `margin` from the grid's corner, among padding.
    static void quantise(Patch patch, float level, float gain, float padding, int margin, Grid grid) {
        const auto pad = hn::Set(reals, padding);
        const auto levels = hn::Set(reals, level);
        const auto gains = hn::Set(reals, gain);
        const Integers padded = hn::NearestInt((pad - levels) * gains);
        for (int i = 0; i < grid.size(); i += lanes) hn::Store(padded, integers, grid.values + i);
        for (int x = 0; x < patch.side(); x += lanes) {
            const auto inside = hn::FirstN(reals, std::min(+lanes, patch.side() - x));
            for (int y = 0; y < patch.side(); ++y) {
                const auto values =
                    hn::IfThenElse(inside, hn::LoadU(reals, patch.at(x - patch.half, y - patch.half)), pad);
                hn::StoreU(hn::NearestInt((values - levels) * gains), integers, grid.row(margin + y) + margin + x);
            }
        }
    }

    /// Each value gets the next one in its upper half.
    static void pair_up(Grid grid) {
        for (int i = 0; i < grid.size(); i += lanes) {
            const Integers own = hn::Load(integers, grid.values + i) & hn::Set(integers, 0xffff);
            hn::Store(own | hn::ShiftLeft<16>(hn::LoadU(integers, grid.values + i + 1)), integers, grid.values + i);
        }
    }

    void sum_columns() const {
        const Grid window = window_;
        const Grid sums = column_sums_;
        const Grid squares = column_squares_;
        const int side = side_;
        const int length = cells_ + side - 1;
        for (int x = 0; x < length; x += lanes) {
            Integers sum = hn::Zero(integers);
            Integers square = sum;
            for (int y = 0; y < length; ++y) {
                const Integers entering = hn::Load(integers, window.row(y) + x);
                sum += entering;
                square += entering * entering;
                const int top = y + 1 - side;
                if (top < 0) continue;
                hn::Store(sum, integers, sums.row(top) + x);
                hn::Store(square, integers, squares.row(top) + x);
                const Integers leaving = hn::Load(integers, window.row(top) + x);
                sum -= leaving;
                square -= leaving * leaving;
            }
        }
    }

    void sum_rows(Grid columns, Grid boxes) const {
        const int side = side_;
        const int cells = cells_;
        for (int y = 0; y < cells; ++y) {
            const int32_t* from = columns.row(y);
            int32_t* to = boxes.row(y);
            int32_t sum = to[0] = std::accumulate(from, from + side, 0);
            for (int x = 1; x < cells; ++x) to[x] = sum += from[x + side - 1] - from[x - 1];
        }
    }

    void correlate(int x, int y) const {
        Integers sums[cell_rows_at_once];
        for (Integers& sum : sums) sum = hn::Zero(integers);
        for (int top = 0; top < side_; top += subset_rows_at_once)
            for (int column = 0; column < side_; column += 2) {
                Integers weights[subset_rows_at_once];
                for (int r = 0; r < subset_rows_at_once; ++r)
                    weights[r] = hn::Set(integers, subset_.row(top + r)[column]);
                const int32_t* pixels = window_.row(y + top) + x + column;
#pragma GCC unroll 16
                for (int row = 0; row < cell_rows_at_once + subset_rows_at_once - 1; ++row, pixels += window_.stride) {
                    const Integers values = hn::LoadU(integers, pixels);
#pragma GCC unroll 4
                    for (int r = 0; r < subset_rows_at_once; ++r)
                        if (row >= r && row - r < cell_rows_at_once)
                            sums[row - r] = multiply_pairs(values, weights[r], sums[row - r]);
                }
            }
        for (int row = 0; row < cell_rows_at_once; ++row) hn::Store(sums[row], integers, products_.row(y + row) + x);
    }

    /// Cells are ranked by their squared correlation, times the subset's scatter.
    Best best(Moments<float> subset) const {
        const float count = scan_.subset.count();
        const auto last = hn::Set(integers, scan_.last_cell());
        auto highest = hn::Zero(reals);
        auto total = highest;
        const auto pull = hn::Set(reals, scan_.preference.pull);
        const auto inverted = hn::Set(reals, scan_.preference.inverted);
        for (int y = 0; y < cells_; ++y) {
            const bool crosses_inside = scan_.reach > 0 && std::abs(y - scan_.last_cell()) <= scan_.subset.half;
            const auto skipped = hn::Set(integers, crosses_inside ? scan_.subset.half : -1);
            const auto down = hn::Set(reals, static_cast<float>(y - scan_.last_cell()));
            const auto row_handicap = hn::Set(reals, 1) + pull * down * down;
            for (int x = 0; x < cells_; x += lanes) {
                const auto sum = hn::ConvertTo(reals, hn::Load(integers, sums_.row(y) + x));
                const auto squares = hn::ConvertTo(reals, hn::Load(integers, squares_.row(y) + x));
                const auto products = hn::ConvertTo(reals, hn::Load(integers, products_.row(y) + x));
                const auto mean = sum * hn::Set(reals, 1 / count);
                const auto scatter = squares - sum * mean;
                const auto covariance = products - mean * hn::Set(reals, subset.sum);
                const Integers distance = hn::Abs(hn::Iota(integers, 0) + hn::Set(integers, x) - last);
                const auto scanned = hn::RebindMask(reals, hn::AndNot(distance > last, distance > skipped));
                const auto textured = scatter > squares * hn::Set(reals, Scan::flatness);
                const auto rank = hn::IfThenElseZero(hn::And(scanned, textured), covariance * covariance / scatter);
                const auto across = hn::ConvertTo(reals, distance);
                const auto weighted = hn::IfThenElse(covariance < hn::Zero(reals), rank * inverted, rank) /
                                      (row_handicap + pull * across * across);
                hn::StoreU(weighted, reals, ranks_ + y * products_.stride + x);
                highest = hn::Max(highest, weighted);
                total += rank;
            }
        }
        highest = hn::MaxOfLanes(reals, highest);
        Pixel cell{cells_, 0};
        for (int y = 0; y < cells_; ++y)
            for (int x = 0; x < cells_; x += lanes) {
                const auto lane = static_cast<int>(
                    hn::FindFirstTrue(reals, hn::LoadU(reals, ranks_ + y * products_.stride + x) == highest));
                if (lane >= 0 && x + lane < cell.x) cell = {x + lane, y};
            }
        return scan_.outcome(cell, hn::GetLane(highest), hn::GetLane(hn::SumOfLanes(reals, total)),
                             subset.scatter(count));
    }

    const Scan& scan_;
    int side_;
    int cells_;  ///< along each side
    Grid subset_, window_, products_, sums_, squares_, column_sums_, column_squares_;
    float* ranks_;
};

}  // namespace

Best scan_surface(const Scan& scan, Scanner::Scratch& scratch) { return Surface(scan, scratch).search(); }

}  // namespace corral::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace corral::cpu {

HWY_EXPORT(scan_surface);

tracking::Best Scanner::scan(const tracking::Scan& scan) { return HWY_DYNAMIC_DISPATCH(scan_surface)(scan, scratch_); }

}  // namespace corral::cpu
#endif
