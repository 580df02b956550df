// The lags near 0 of an inverse transform, as direct sums. For the few that a shift search reads, the arithmetic
// hides behind reading the spectra once, whatever their size. Lags l and -l share their cosine and sine sums, and down
// a column the frequencies k, -k, height / 2 - k and height / 2 + k share their factors, but for signs.

#include <array>
#include <numbers>
#include <vector>

#include "cuda/check.h"
#include "cuda/fused_convolution.h"
#include "cuda/warp.cuh"

namespace corral::cuda {
namespace {

constexpr int lags_per_thread = 10;
constexpr int most_lag_groups = 6;
constexpr int rows_per_warp = 2;
constexpr int block_threads = 128;

/// Down one column, at one lag l: the values at +l and -l are cosines + i sines and cosines - i sines.
struct alignas(16) ColumnSums {
    Complex cosines;
    Complex sines;
};

/// Group g has the lags of its own parity among twenty.
HOST_DEVICE constexpr int lag_of(int group, int place) {
    return group / 2 * 2 * lags_per_thread + 2 * place + group % 2;
}

/// exp(2 pi i k l / height) at two lags of a group. A table has them by frequency k, group and place.
using FactorPair = float4;
constexpr int factor_pairs = lags_per_thread / 2;

/// A block takes 32 columns, with a warp for each group of lags. The warps share out the loading and multiplying of a
/// few rows, and load the next ones while each adds these to its own sums.
template <int groups>
__global__ void __launch_bounds__(groups* warp_size)
    sum_columns(SpectrumPairs pairs, const FactorPair* __restrict__ factors, int lags, ColumnSums* __restrict__ sums) {
    constexpr int chunk = groups * rows_per_warp;
    __shared__ float4 folded[2][chunk][2][warp_size];
    __shared__ FactorPair chunk_factors[2][chunk][groups * factor_pairs];
    const auto [width, height] = pairs.shape();
    const int lane = threadIdx.x;
    const int group = threadIdx.y;
    const size_t columns = static_cast<size_t>(pairs.count) * width;
    const size_t column = min(static_cast<size_t>(blockIdx.x) * warp_size + lane, columns - 1);
    const size_t pair = column / width;
    const int x = column - pair * width;
    const Complex* __restrict__ first = pairs.first.of(pairs.begin + pair) + x;
    const Complex* __restrict__ second = pairs.second.of(pairs.begin + pair) + x;
    const int last = height / 4;

    Complex a[rows_per_warp][4], b[rows_per_warp][4];
    FactorPair factor[rows_per_warp];
    const auto load = [&](int start) {
#pragma unroll
        for (int i = 0; i < rows_per_warp; ++i) {
            const int wanted = start + group * rows_per_warp + i;
            const int k = min(wanted, last);
            const int rows[] = {k, k == 0 ? 0 : height - k, height / 2 - k, k == 0 ? height / 2 : height / 2 + k};
#pragma unroll
            for (int j = 0; j < 4; ++j) {
                a[i][j] = first[rows[j] * width];
                b[i][j] = second[rows[j] * width];
            }
            if (lane < groups * factor_pairs) factor[i] = factors[wanted * groups * factor_pairs + lane];
        }
    };

    ColumnSums total[lags_per_thread]{};
    load(0);
    for (int start = 0, turn = 0; start <= last; start += chunk, turn ^= 1) {
#pragma unroll
        for (int i = 0; i < rows_per_warp; ++i) {
            const Complex products[] = {a[i][0] * b[i][0], a[i][1] * b[i][1], a[i][2] * b[i][2], a[i][3] * b[i][3]};
            const Complex even = products[0] + products[1], far_even = products[2] + products[3];
            const Complex odd = products[0] - products[1], far_odd = products[2] - products[3];
            const auto packed = [](Complex one, Complex other) { return float4{one.re, one.im, other.re, other.im}; };
            const int row = group * rows_per_warp + i;
            folded[turn][row][0][lane] = packed(even + far_even, odd - far_odd);
            folded[turn][row][1][lane] = packed(even - far_even, odd + far_odd);
            if (lane < groups * factor_pairs) chunk_factors[turn][row][lane] = factor[i];
        }
        if (start + chunk <= last) load(start + chunk);
        __syncthreads();
#pragma unroll 4
        for (int row = 0; row < chunk; ++row) {
            const float4 value = folded[turn][row][group % 2][lane];
            const auto add = [&](ColumnSums& sum, float cosine, float sine) {
                sum = {sum.cosines + cosine * Complex{value.x, value.y}, sum.sines + sine * Complex{value.z, value.w}};
            };
#pragma unroll
            for (int i = 0; i < factor_pairs; ++i) {
                const FactorPair two = chunk_factors[turn][row][group * factor_pairs + i];
                add(total[2 * i], two.x, two.y);
                add(total[2 * i + 1], two.z, two.w);
            }
        }
    }
    if (static_cast<size_t>(blockIdx.x) * warp_size + lane >= columns) return;
#pragma unroll
    for (int i = 0; i < lags_per_thread; ++i)
        if (const int lag = lag_of(group, i); lag < lags) sums[(pair * lags + lag) * width + x] = total[i];
}

/// A thread makes the four results at (+-x, +-y).
__global__ void sum_across(const ColumnSums* __restrict__ sums, int frequencies, const Complex* __restrict__ factors,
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
        const Complex factor = factors[k * lags_x + x];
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

/// A frequency that stands for `folds` of them counts half where they are not all different.
Complex folded_factor(int k, int folds, int lag, int size, double scale) {
    const double angle = 2 * std::numbers::pi * (static_cast<long>(k) * lag % size) / size;
    if (k == 0 || folds * k == size) scale /= 2;
    return {static_cast<float>(scale * std::cos(angle)), static_cast<float>(scale * std::sin(angle))};
}

class PrunedConvolution final : public FusedConvolution {
public:
    PrunedConvolution(CudaBackend& backend, Shape shape, Shape lags, size_t batch)
        : backend_(backend),
          lags_(lags),
          lags_x_(lags.width / 2 + 1),
          lags_y_(lags.height / 2 + 1),
          groups_(2 * divide_rounding_up(lags_y_, 2 * lags_per_thread)),
          sums_(backend, batch * lags_y_ * spectrum_shape(shape).width) {
        std::vector<Complex> down;
        for (int k = 0; k <= shape.height / 4; ++k)
            for (int i = 0; i < groups_ * lags_per_thread; ++i)
                down.push_back(folded_factor(k, 4, lag_of(i / lags_per_thread, i % lags_per_thread), shape.height,
                                             1.0 / shape.pixels()));
        down.resize(round_up<size_t>(down.size(), groups_ * rows_per_warp * groups_ * lags_per_thread));
        std::vector<Complex> across;
        for (int k = 0; k < spectrum_shape(shape).width; ++k)
            for (int lag = 0; lag < lags_x_; ++lag) across.push_back(folded_factor(k, 2, lag, shape.width, 2));
        down_ = Buffer<Complex>(backend, down);
        across_ = Buffer<Complex>(backend, across);
    }

    void run(const SpectrumPairs& pairs, float* results) override {
        const auto blocks_for = [](size_t threads) { return divide_rounding_up<size_t>(threads, block_threads); };
        const size_t count = pairs.count;
        const int width = pairs.shape().width;
        cudaStream_t stream = backend_.stream();
        auto* kernel = std::array{sum_columns<2>, sum_columns<4>, sum_columns<most_lag_groups>}.at(groups_ / 2 - 1);
        kernel<<<divide_rounding_up<size_t>(count * width, warp_size), dim3(warp_size, groups_), 0, stream>>>(
            pairs, reinterpret_cast<const FactorPair*>(down_.data()), lags_y_, sums_.data());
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
    Buffer<Complex> down_;
    Buffer<Complex> across_;
};

}  // namespace

std::unique_ptr<FusedConvolution> plan_pruned_convolution(CudaBackend& backend, Shape shape, Shape lags, size_t batch) {
    if (shape.height % 2 == 1 || std::max(lags.width, lags.height) / 2 >= most_lag_groups * lags_per_thread)
        return nullptr;
    return std::make_unique<PrunedConvolution>(backend, shape, lags, batch);
}

}  // namespace corral::cuda
