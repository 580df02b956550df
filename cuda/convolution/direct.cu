// A block stages a patch of the padded image in shared memory, and each thread sums 4 x 4 results.
#include <cuda_pipeline_primitives.h>

#include <limits>
#include <type_traits>

#include "backend/buffer.h"
#include "cuda/check.h"
#include "cuda/convolution/filters.cuh"

namespace corral::cuda {
namespace {

using convolution::Filtering;

constexpr int run = 4;
constexpr int thread_rows = 4;
constexpr int patch_width = 32 * run;

/// Taps that fit here travel as an argument, which instructions read at no cost.
struct FewTaps {
    static constexpr int side = 13;
    float rows[side][side];
};

/// Taps are applied in pieces whose size the compiler knows, filled up with zeros. With `Many` pieces, their sums are
/// added in double precision.
template <int Width, int Height, bool Many>
struct Piece {
    static constexpr int warps = Many ? 8 : 4;
    static constexpr int patch_height = warps * thread_rows;
    static constexpr int staged_rows = patch_height + Height - 1;
    static constexpr int staged_width = patch_width + Width - 1;
    static constexpr int rounds = divide_rounding_up(staged_width, 32);
    using Total = std::conditional_t<Many, double, float>;

    float4 pixels[staged_rows][divide_rounding_up(staged_width, run)];
    float4 taps[Height][divide_rounding_up(Width, run)];

    /// Calls `visit(round, slot)` for this thread's share of a line.
    template <typename Visit>
    __device__ void for_each_slot(int line, Visit visit) {
        float* slots = &pixels[line][0].x + threadIdx.x;
#pragma unroll
        for (int round = 0; round < rounds; ++round)
            if (32 * round + 32 <= staged_width || 32 * round + threadIdx.x < staged_width)
                visit(round, slots + 32 * round);
    }

    /// Starts to copy the padded image from (x, y) on.
    __device__ void stage_pixels(const Filtering& job, size_t image, int x, int y) {
        const auto [width, height] = job.images.shape;
        const int left = x - job.across.margin();
        const int top = y - job.down.margin();
        if (left >= 0 && top >= 0 && left + staged_width <= width && top + staged_rows <= height) {
            const float* from =
                job.images.image(image) + static_cast<size_t>(top + threadIdx.y) * width + left + threadIdx.x;
#pragma unroll
            for (int first = 0; first < staged_rows; first += warps, from += warps * width)
                if (first + warps <= staged_rows || first + threadIdx.y < staged_rows)
                    for_each_slot(first + threadIdx.y, [&](int round, float* slot) {
                        __pipeline_memcpy_async(slot, from + 32 * round, sizeof(float));
                    });
            return;
        }
        int columns[rounds];
#pragma unroll
        for (int round = 0; round < rounds; ++round) columns[round] = job.across.pixel(x + 32 * round + threadIdx.x);
#pragma unroll 1
        for (int line = threadIdx.y; line < staged_rows; line += warps) {
            const float* row = job.row(image, y + line);
            for_each_slot(line, [&](int round, float* slot) {
                if (row == nullptr || columns[round] < 0)
                    *slot = 0;
                else
                    __pipeline_memcpy_async(slot, row + columns[round], sizeof(float));
            });
        }
    }

    __device__ void stage_taps(ImagesView<const float> all, int left, int top) {
        for (int i = threadIdx.y * 32 + threadIdx.x; i < Width * Height; i += 32 * warps) {
            const int x = left + i % Width;
            const int y = top + i / Width;
            (&taps[i / Width][0].x)[i % Width] = x < all.shape.width && y < all.shape.height
                                                     ? all.data[static_cast<size_t>(y) * all.shape.width + x]
                                                     : 0;
        }
    }

    __device__ static float element(const float4* values, int index) {
        const float4 four = values[index / run];
        return index % run == 0 ? four.x : (index % run == 1 ? four.y : (index % run == 2 ? four.z : four.w));
    }

    /// Each line of pixels is loaded once, and serves every row of results that it lies under.
    template <int Line = 0>
    __device__ __forceinline__ void add_lines(float (&sums)[thread_rows][run], const FewTaps& few, float level) const {
        float values[run + Width - 1];
#pragma unroll
        for (int i = 0; i < run + Width - 1; ++i)
            values[i] = element(&pixels[threadIdx.y * thread_rows + Line][threadIdx.x], i) - level;
        constexpr int first_row = std::max(0, Line - Height + 1);
        constexpr int last_row = std::min(Line, thread_rows - 1);
#pragma unroll
        for (int row = first_row; row <= last_row; ++row)
#pragma unroll
            for (int j = 0; j < Width; ++j)
#pragma unroll
                for (int i = 0; i < run; ++i)
                    sums[row][i] += (Many ? element(taps[Line - row], j) : few.rows[Line - row][j]) * values[i + j];
        if constexpr (Line + 1 < Height + thread_rows - 1) add_lines<Line + 1>(sums, few, level);
    }

    __device__ __forceinline__ void add_to(Total (&totals)[thread_rows][run], const FewTaps& few, float level) const {
        float sums[thread_rows][run] = {};
        add_lines(sums, few, level);
#pragma unroll
        for (int row = 0; row < thread_rows; ++row)
#pragma unroll
            for (int i = 0; i < run; ++i) totals[row][i] = Many ? totals[row][i] + sums[row][i] : sums[row][i];
    }
};

template <typename Total>
__device__ void store(const Filtering& job, size_t image, int x, int y, const Total (&totals)[thread_rows][run],
                      float offset) {
    const auto [width, height] = job.result.shape;
    float* to = job.result_row(image, y) + x;
    const bool wide = x + run <= width && width % run == 0 && reinterpret_cast<uintptr_t>(to) % sizeof(float4) == 0;
    float nan_if_spoiled = 0;
#pragma unroll
    for (int row = 0; row < thread_rows; ++row, to += width) {
        if (y + row >= height) break;
        float values[run];
#pragma unroll
        for (int i = 0; i < run; ++i) {
            values[i] = static_cast<float>(totals[row][i] + offset);
            nan_if_spoiled = fmaf(values[i], 0, nan_if_spoiled);
        }
        if (wide) {
            *reinterpret_cast<float4*>(to) = make_float4(values[0], values[1], values[2], values[3]);
        } else {
#pragma unroll
            for (int i = 0; i < run; ++i)
                if (x + i < width) to[i] = values[i];
        }
    }
    if (isnan(nan_if_spoiled)) *job.spoiled = 1;
}

template <int Width, int Height, bool Many>
__global__ void __launch_bounds__(32 * Piece<Width, Height, Many>::warps, Many ? 2 : 4)
    sum_patches(Filtering job, ImagesView<const float> taps, FewTaps few, size_t first_image) {
    using Staged = Piece<Width, Height, Many>;
    __shared__ Staged piece;
    const size_t image = first_image + blockIdx.z;
    const int x = blockIdx.x * patch_width;
    const int y = blockIdx.y * Staged::patch_height;
    __shared__ float level;
    typename Staged::Total totals[thread_rows][run] = {};

    for (int top = 0; top < (Many ? taps.shape.height : 1); top += Height)
        for (int left = 0; left < (Many ? taps.shape.width : 1); left += Width) {
            piece.stage_pixels(job, image, x + left, y + top);
            __pipeline_commit();
            if constexpr (Many) piece.stage_taps(taps, left, top);
            // A launch of its own would take half as long as a small kernel does.
            if (left == 0 && top == 0 && threadIdx.y == 0) {
                const float measured = job.levels == nullptr ? 0 : level_by_warp(job, image);
                if (threadIdx.x == 0) level = measured;
            }
            __pipeline_wait_prior(0);
            __syncthreads();
            piece.add_to(totals, few, level);
            if constexpr (Many) __syncthreads();
        }
    store(job, image, x + threadIdx.x * run, y + threadIdx.y * thread_rows, totals, level * job.gain);
}

struct Variant {
    void (*kernel)(Filtering, ImagesView<const float>, FewTaps, size_t);
    Shape piece;
    bool many;
    int warps;

    /// In picoseconds for each pixel; infinite if the taps do not fit.
    double cost(Shape taps) const {
        const double pieces =
            1.0 * divide_rounding_up(taps.width, piece.width) * divide_rounding_up(taps.height, piece.height);
        if (pieces > 1 && !many) return std::numeric_limits<double>::infinity();
        return 1.3 + pieces * ((many ? 1.5 : 0) + 0.036 * static_cast<double>(piece.pixels()));
    }
};

template <int Width, int Height, bool Many = false>
Variant variant() {
    return {sum_patches<Width, Height, Many>, {Width, Height}, Many, Piece<Width, Height, Many>::warps};
}

Variant fastest_variant(Shape taps) {
    return std::min({variant<3, 3>(), variant<5, 5>(), variant<7, 7>(), variant<9, 9>(), variant<11, 11>(),
                     variant<13, 13>(), variant<9, 9, true>(), variant<33, 1, true>(), variant<1, 33, true>()},
                    [&](const Variant& a, const Variant& b) { return a.cost(taps) < b.cost(taps); });
}

class DirectFilter final : public convolution::Filter {
public:
    DirectFilter(CudaBackend& backend, Shape taps) : backend_(backend), shape_(taps), variant_(fastest_variant(taps)) {
        if (variant_.many) taps_ = Buffer<float>(backend, taps.pixels());
    }

    void load(std::span<const float> taps) override {
        if (variant_.many)
            taps_.upload(taps);
        else
            for (int y = 0; y < shape_.height; ++y) std::copy_n(&taps[y * shape_.width], shape_.width, few_.rows[y]);
    }

    void apply(const Filtering& job) override {
        for (size_t first = 0; first < job.result.count; first += most_grid_layers) {
            const dim3 grid(divide_rounding_up(job.result.shape.width, patch_width),
                            divide_rounding_up(job.result.shape.height, variant_.warps * thread_rows),
                            std::min(most_grid_layers, job.result.count - first));
            variant_.kernel<<<grid, dim3(32, variant_.warps), 0, backend_.stream()>>>(job, {taps_.data(), shape_}, few_,
                                                                                      first);
            check_launch("convolving directly");
        }
    }

private:
    CudaBackend& backend_;
    Buffer<float> taps_;
    Shape shape_;
    Variant variant_;
    FewTaps few_{};
};

}  // namespace

double direct_cost(Shape taps) { return fastest_variant(taps).cost(taps); }

std::unique_ptr<convolution::Filter> make_direct_filter(CudaBackend& backend, Shape taps) {
    return std::make_unique<DirectFilter>(backend, taps);
}

}  // namespace corral::cuda
