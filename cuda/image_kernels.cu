#include <cuda_pipeline_primitives.h>

#include <algorithm>
#include <cstdint>

#include "backend/image_kernels.h"
#include "cuda/check.h"
#include "cuda/cuda_backend.h"
#include "cuda/warp.cuh"

namespace corral::cuda {
namespace {

constexpr int tile_side = 64;
/// Room for what a tile reads when it is turned by 45 degrees.
constexpr int staged_capacity = 100 * 92;
constexpr int block_threads = 256;
#if __CUDA_ARCH__ == 750
constexpr int blocks_at_once = 4;  // Turing has room for 1,024 threads
#else
constexpr int blocks_at_once = 6;
#endif

/// One axis of the endless image, folded onto the pixels that exist, so that sampling needs no branches.
template <Edges edges>
struct Axis {
    float last;

    __device__ explicit Axis(int size) : last(static_cast<float>(size - 1)) {}

    __device__ float folded(float x) const {
        if constexpr (edges == Edges::zero) return fminf(fmaxf(x, 0), last);
        return fminf(fminf(fabsf(x), 2 * last + 1 - fabsf(x)), last);
    }
    __device__ float fade(float x) const { return __saturatef(fminf(x + 1, last + 1 - x)); }

    /// The least and greatest pixel onto which a stretch folds. The least is negative if one fold is not enough.
    __device__ int2 span(float one_end, float other_end) const {
        if (!(fabsf(one_end) < 2 * last && fabsf(other_end) < 2 * last)) return {-1, 0};
        float least = fminf(folded(one_end), folded(other_end));
        float greatest = fmaxf(folded(one_end), folded(other_end));
        if (edges == Edges::mirrored) {
            if ((one_end < 0) != (other_end < 0)) least = 0;
            if (fmaxf(fabsf(one_end), fabsf(other_end)) > last) greatest = last;
        }
        return {floor_to_int(least), floor_to_int(greatest)};
    }
};

/// A rectangle of the source, with the column and row after it that interpolation reads.
struct Window {
    int left, top, right, bottom;

    __device__ Window joined(const Window& other) const {
        return {min(left, other.left), min(top, other.top), max(right, other.right), max(bottom, other.bottom)};
    }
    __device__ Window joined_over_warp() const {
        return {warp_minimum(left), warp_minimum(top), -warp_minimum(-right), -warp_minimum(-bottom)};
    }
    __device__ int rows() const { return bottom + 2 - top; }
};

/// Copies `runs` runs of each row into shared memory, with zeros beyond the image.
template <int run>
__device__ void stage(const float* image, Shape shape, const Window& window, int runs, float* staged, int pitch) {
    const int lane = threadIdx.x % 32;
    const int warp = threadIdx.x / 32;
    constexpr int warps = block_threads / 32;
    for (int x = lane * run; x < runs * run; x += 32 * run) {
        const float* from = image + static_cast<size_t>(window.top + warp) * shape.width + window.left + x;
        float* to = staged + warp * pitch + x;
        const int rows_inside = window.left + x < shape.width ? min(window.rows(), shape.height - window.top) : 0;
        int y = warp;
#pragma unroll 1
        for (; y < rows_inside; y += warps, from += warps * shape.width, to += warps * pitch)
            __pipeline_memcpy_async(to, from, run * sizeof(float));
#pragma unroll 1
        for (; y < window.rows(); y += warps, to += warps * pitch)
            for (int i = 0; i < run; ++i) to[i] = 0;
    }
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
}

// A warp that samples along a slanted line touches a cache line per lane, so each tile stages its source first.
// `wide` says that every row of the source is aligned for 16-byte copies.
template <Edges edges, bool weighted, bool with_squares>
__global__ void __launch_bounds__(block_threads, blocks_at_once)
    resample_tiles(Resampling task, unsigned first_image, bool wide, int tile_width) {
    const int rows_at_once = block_threads >> (__ffs(tile_width) - 1);
    const int column = threadIdx.x & (tile_width - 1);
    __shared__ alignas(16) float staged[staged_capacity];
    __shared__ float4 lines[tile_side];
    __shared__ Window halves[2];
    const auto [width, height] = task.result.shape;
    const Axis<edges> across(task.source.shape.width);
    const Axis<edges> down(task.source.shape.height);
    const unsigned image = first_image + blockIdx.z;
    const int x = blockIdx.x * tile_width + column;
    const int top = blockIdx.y * tile_side;
    const int bottom = min(top + tile_side, height) - 1;
    if (threadIdx.x < tile_side) {
        const SampledLine line = task.line(image, min(x, width - 1));
        lines[threadIdx.x] = {line.origin.x, line.origin.y, line.step.x, line.step.y};
        const int2 columns = across.span(line.at(top).x, line.at(bottom).x);
        const int2 rows = down.span(line.at(top).y, line.at(bottom).y);
        const Window half = Window{columns.x, rows.x, columns.y, rows.y}.joined_over_warp();
        if (threadIdx.x % 32 == 0) halves[threadIdx.x / 32] = half;
    }
    __syncthreads();

    Window window = halves[0].joined(halves[1]);
    window.left &= ~3;
    const int quads = (window.right - window.left + 5) / 4;
    const int pitch = 4 * (quads | 1);  // Odd, to spread the rows over the banks.
    const bool fits =
        window.left >= 0 && window.top >= 0 && static_cast<int64_t>(pitch) * window.rows() <= staged_capacity;
    const float* source = task.source.image(image % static_cast<unsigned>(task.source.count));
    if (fits && wide) stage<4>(source, task.source.shape, window, quads, staged, pitch);
    if (fits && !wide) stage<1>(source, task.source.shape, window, 4 * quads, staged, pitch);
    if (x >= width) return;

    const float4 own = lines[column];
    const SampledLine line{{own.x, own.y}, {own.z, own.w}, task.origin_row()};
    float* result = task.result.image(image);
    float* squares = task.squares + image * task.result.shape.pixels();
    const auto store = [&](int y, float value) {
        const int at = y * width + x;
        if (weighted) value *= __ldg(task.weights + at);
        result[at] = value;
        if (with_squares) squares[at] = value * value;
    };
    const int first_row = top + (threadIdx.x >> (__ffs(tile_width) - 1));
    if (!fits) {
#pragma unroll 1
        for (int y = first_row; y <= bottom; y += rows_at_once)
            store(y, sample_image(source, task.source.shape, edges, line.at(y)));
        return;
    }
    const int corner = window.top * pitch + window.left;
    const auto pixel = [&](int u, int v) { return staged[v * pitch - corner + u]; };
#pragma unroll 4
    for (int y = first_row; y <= bottom; y += rows_at_once) {
        const Position at = line.at(y);
        const float value = bilinear({across.folded(at.x), down.folded(at.y)}, pixel);
        store(y, edges == Edges::zero ? value * across.fade(at.x) * down.fade(at.y) : value);
    }
}

template <Edges edges>
auto* resampler_for(const Resampling& task) {
    if (task.weights != nullptr)
        return task.squares != nullptr ? resample_tiles<edges, true, true> : resample_tiles<edges, true, false>;
    return task.squares != nullptr ? resample_tiles<edges, false, true> : resample_tiles<edges, false, false>;
}

/// Each thread writes `run` neighbouring pixels with one store.
template <int run>
__global__ void pad_runs(Padding task, unsigned first_image) {
    struct alignas(run * sizeof(float)) Run {
        float values[run];
    };
    const unsigned start = (blockIdx.x * blockDim.x + threadIdx.x) * run;
    if (start >= task.result.shape.pixels()) return;
    const size_t image = first_image + blockIdx.y;
    const unsigned width = task.result.shape.width;
    Run padded{};
    if (const int row = task.source_row(start / width); row >= 0)
        for (int i = 0; i < run; ++i) padded.values[i] = task.value(image, row, start % width + i);
    const size_t at = image * task.result.shape.pixels() + start;
    *reinterpret_cast<Run*>(task.result.data + at) = padded;
    if (task.squares == nullptr) return;
    for (float& value : padded.values) value *= value;
    *reinterpret_cast<Run*>(task.squares + at) = padded;
}

__global__ void take_magnitudes(const float2* values, float* magnitudes, size_t count) {
    const size_t i = static_cast<size_t>(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < count) magnitudes[i] = hypotf(values[i].x, values[i].y);
}

bool is_wide(const float* data) { return reinterpret_cast<uintptr_t>(data) % sizeof(float4) == 0; }

class CudaImageKernels final : public ImageKernels {
public:
    explicit CudaImageKernels(cudaStream_t stream) : stream_(stream) {}

    void resample(const Resampling& task) override {
        auto* kernel =
            task.edges == Edges::zero ? resampler_for<Edges::zero>(task) : resampler_for<Edges::mirrored>(task);
        // Far from the centre, a full tile of angles fans out over more than can be staged.
        const int tile_width = task.polar && task.result.shape.height > 3 * tile_side / 2 ? tile_side / 2 : tile_side;
        const bool wide = task.source.shape.width % 4 == 0 && is_wide(task.source.data);
        for (size_t first = 0; first < task.result.count; first += most_grid_layers) {
            const dim3 grid(divide_rounding_up(task.result.shape.width, tile_width),
                            divide_rounding_up(task.result.shape.height, tile_side),
                            std::min(most_grid_layers, task.result.count - first));
            kernel<<<grid, block_threads, 0, stream_>>>(task, first, wide, tile_width);
            check_launch("resampling images");
        }
    }

    void pad(const Padding& task) override {
        const bool wide = task.result.shape.width % 4 == 0 && is_wide(task.result.data) && is_wide(task.squares);
        const size_t runs = task.result.shape.pixels() / (wide ? 4 : 1);
        for (size_t first = 0; first < task.result.count; first += most_grid_layers) {
            const dim3 grid(divide_rounding_up<size_t>(runs, block_threads),
                            std::min(most_grid_layers, task.result.count - first));
            (wide ? pad_runs<4> : pad_runs<1>)<<<grid, block_threads, 0, stream_>>>(task, first);
            check_launch("padding images");
        }
    }

    void magnitude(const std::complex<float>* values, float* magnitudes, size_t count) override {
        take_magnitudes<<<divide_rounding_up<size_t>(count, block_threads), block_threads, 0, stream_>>>(
            reinterpret_cast<const float2*>(values), magnitudes, count);
        check_launch("taking magnitudes");
    }

private:
    cudaStream_t stream_;
};

}  // namespace

std::unique_ptr<ImageKernels> CudaBackend::image_kernels() { return std::make_unique<CudaImageKernels>(stream()); }

}  // namespace corral::cuda
