// The lags near 0 of an inverse transform, as direct sums. For the few that a shift search reads, the arithmetic
// hides behind reading the spectra once, whatever their size. Lags l and -l share their cosine and sine sums.

#include <numbers>
#include <vector>

#include "cuda/check.h"
#include "cuda/fused_convolution.h"

namespace corral::cuda {
namespace {

constexpr int lags_per_thread = 10;
constexpr int most_lag_groups = 8;
constexpr int block_threads = 128;
constexpr int warp_lanes = 32;

/// Down one column, at one lag l: the values at +l and -l are cosines + i sines and cosines - i sines.
struct alignas(16) ColumnSums {
    Phasor cosines;
    Phasor sines;
};

/// exp(2 pi i k l / height) for one frequency k and one thread's lags l.
struct alignas(16) RowFactors {
    Phasor lags[lags_per_thread];
};

/// A thread takes one column of one pair. Warps that take the same columns at other lags are neighbours, to share
/// cache.
__global__ void __launch_bounds__(block_threads)
    sum_columns(SpectrumPairs pairs, const RowFactors* __restrict__ factors, int lags, ColumnSums* __restrict__ sums) {
    const auto [width, height] = pairs.shape();
    const unsigned groups = divide_rounding_up(lags, lags_per_thread);
    const unsigned warp = blockIdx.x * (block_threads / warp_lanes) + threadIdx.x / warp_lanes;
    const unsigned group = warp % groups;
    const size_t column = static_cast<size_t>(warp / groups) * warp_lanes + threadIdx.x % warp_lanes;
    const size_t pair = column / width;
    if (pair >= pairs.count) return;
    const int x = column % width;
    const Phasor* __restrict__ first = pairs.first.of(pairs.begin + pair) + x;
    const Phasor* __restrict__ second = pairs.second.of(pairs.begin + pair) + x;
    const int frequencies = height / 2 + 1;
    factors += group * frequencies;

    ColumnSums total[lags_per_thread];
#pragma unroll 4
    for (int k = 0; k < frequencies; ++k) {
        const int positive_at = k * width;
        const int negative_at = k == 0 ? 0 : (height - k) * width;
        const Phasor positive = first[positive_at] * second[positive_at];
        const Phasor negative = first[negative_at] * second[negative_at];
        const Phasor even = positive + negative;
        const Phasor odd = positive - negative;
        const RowFactors row = factors[k];
#pragma unroll
        for (int i = 0; i < lags_per_thread; ++i) {
            total[i].cosines = total[i].cosines + even * row.lags[i].re;
            total[i].sines = total[i].sines + odd * row.lags[i].im;
        }
    }
#pragma unroll
    for (int i = 0; i < lags_per_thread; ++i)
        if (const int lag = group * lags_per_thread + i; lag < lags) sums[(pair * lags + lag) * width + x] = total[i];
}

/// A thread makes the four results at (+-x, +-y).
__global__ void sum_across(const ColumnSums* __restrict__ sums, int frequencies, const Phasor* __restrict__ factors,
                           ImagesView<float> results) {
    const auto [width, height] = results.shape;
    const int lags_x = width / 2 + 1;
    const int lags_y = height / 2 + 1;
    const size_t thread = static_cast<size_t>(blockIdx.x) * blockDim.x + threadIdx.x;
    const size_t row = thread / lags_x;
    const size_t pair = row / lags_y;
    if (pair >= results.count) return;
    const int x = thread % lags_x;
    const int y = row % lags_y;
    float even = 0, odd_in_x = 0, odd_in_y = 0, odd_in_both = 0;
#pragma unroll 4
    for (int k = 0; k < frequencies; ++k) {
        const ColumnSums column = sums[row * frequencies + k];
        const Phasor factor = factors[k * lags_x + x];
        even += column.cosines.re * factor.re;
        odd_in_x -= column.cosines.im * factor.im;
        odd_in_y -= column.sines.im * factor.re;
        odd_in_both -= column.sines.re * factor.im;
    }
    for (const int sign_y : {-1, 1})
        for (const int sign_x : {-1, 1})
            results.image(pair)[lag_index(sign_y * y, height) * width + lag_index(sign_x * x, width)] =
                even + sign_x * odd_in_x + sign_y * (odd_in_y + sign_x * odd_in_both);
}

/// Frequencies 0 and size / 2 are their own negatives: of a sum over k and -k, they take half.
Phasor folded_factor(int k, int lag, int size, double scale) {
    const double angle = 2 * std::numbers::pi * (static_cast<long>(k) * lag % size) / size;
    if (k == 0 || 2 * k == size) scale /= 2;
    return {static_cast<float>(scale * std::cos(angle)), static_cast<float>(scale * std::sin(angle))};
}

class PrunedConvolution final : public FusedConvolution {
public:
    PrunedConvolution(CudaBackend& backend, Shape shape, Shape lags, size_t batch)
        : backend_(backend),
          lags_(lags),
          lags_x_(lags.width / 2 + 1),
          lags_y_(lags.height / 2 + 1),
          groups_(divide_rounding_up(lags_y_, lags_per_thread)),
          sums_(backend, batch * lags_y_ * spectrum_shape(shape).width) {
        const int frequencies_y = shape.height / 2 + 1;
        std::vector<RowFactors> down(groups_ * frequencies_y);
        for (int lag = 0; lag < lags_y_; ++lag)
            for (int k = 0; k < frequencies_y; ++k)
                down[lag / lags_per_thread * frequencies_y + k].lags[lag % lags_per_thread] =
                    folded_factor(k, lag, shape.height, 1.0 / shape.pixels());
        std::vector<Phasor> across;
        for (int k = 0; k < spectrum_shape(shape).width; ++k)
            for (int lag = 0; lag < lags_x_; ++lag) across.push_back(folded_factor(k, lag, shape.width, 2));
        down_ = Buffer<RowFactors>(backend, down);
        across_ = Buffer<Phasor>(backend, across);
    }

    void run(const SpectrumPairs& pairs, float* results) override {
        const auto blocks_for = [](size_t threads) { return divide_rounding_up<size_t>(threads, block_threads); };
        const size_t count = pairs.count;
        const int width = pairs.shape().width;
        cudaStream_t stream = backend_.stream();
        sum_columns<<<blocks_for(round_up<size_t>(count * width, warp_lanes) * groups_), block_threads, 0, stream>>>(
            pairs, down_.data(), lags_y_, sums_.data());
        sum_across<<<blocks_for(count * lags_y_ * lags_x_), block_threads, 0, stream>>>(
            sums_.data(), width, across_.data(), {results, lags_, count});
        check_launch("convolving near lag 0");
    }

private:
    CudaBackend& backend_;
    Shape lags_;
    int lags_x_;  ///< those that are not negative
    int lags_y_;
    int groups_;
    Buffer<ColumnSums> sums_;
    Buffer<RowFactors> down_;
    Buffer<Phasor> across_;
};

}  // namespace

std::unique_ptr<FusedConvolution> plan_pruned_convolution(CudaBackend& backend, Shape shape, Shape lags, size_t batch) {
    if (std::max(lags.width, lags.height) / 2 >= most_lag_groups * lags_per_thread) return nullptr;
    return std::make_unique<PrunedConvolution>(backend, shape, lags, batch);
}

}  // namespace corral::cuda
