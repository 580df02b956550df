#include <cuda_pipeline_primitives.h>

#include <algorithm>
#include <cstdint>

#include "backend/image_kernels.h"
#include "cuda/check.h"
#include "cuda/cuda_backend.h"

namespace corral::cuda {
namespace {

constexpr int tile_side = 32;
constexpr int tile_warps = 4;
constexpr int staged_capacity = 4096;
constexpr int block_threads = 256;
constexpr size_t most_images_per_launch = 65535;

__device__ int warp_minimum(int value) {
#if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(~0U, value);
#else
    for (int distance = 16; distance > 0; distance /= 2) value = min(value, __shfl_xor_sync(~0U, value, distance));
    return value;
#endif
}

/// The pixels of one axis that a warp reads when each lane interpolates between its own two ends.
struct Span {
    int first;
    int length;

    __device__ Span(float one_end, float other_end) {
        const int one = floor_to_int(clamp_coordinate(one_end));
        const int other = floor_to_int(clamp_coordinate(other_end));
        first = warp_minimum(min(one, other));
        length = 2 - warp_minimum(-max(one, other)) - first;
    }
    __device__ bool was_clamped() const {
        return first <= -farthest_coordinate || first + length > farthest_coordinate;
    }
};

/// Copies a rectangle of the endless image, edges and all, into shared memory.
__device__ void stage(const float* image, Shape shape, Edges edges, Span across, Span down, float* staged, int pitch) {
    const bool rows_inside = down.first >= 0 && down.first + down.length <= shape.height;
    for (int x = threadIdx.x; x < across.length; x += tile_side) {
        const int column = index_within(across.first + x, shape.width, edges);
        float* to = staged + threadIdx.y * pitch + x;
        if (rows_inside && column >= 0) {
            const float* from = image + static_cast<size_t>(down.first + threadIdx.y) * shape.width + column;
            for (int y = threadIdx.y; y < down.length; y += tile_warps) {
                __pipeline_memcpy_async(to, from, sizeof(float));
                to += tile_warps * pitch;
                from += tile_warps * shape.width;
            }
            continue;
        }
        for (int y = threadIdx.y; y < down.length; y += tile_warps, to += tile_warps * pitch) {
            const int row = index_within(down.first + y, shape.height, edges);
            if (column < 0 || row < 0)
                *to = 0;
            else
                __pipeline_memcpy_async(to, image + static_cast<size_t>(row) * shape.width + column, sizeof(float));
        }
    }
    __pipeline_commit();
    __pipeline_wait_prior(0);
    __syncthreads();
}

// A warp that samples along a slanted line touches a cache line per lane, so each tile stages its source first.
__global__ void __launch_bounds__(tile_side* tile_warps) resample_tiles(Resampling task, unsigned first_image) {
    __shared__ float staged[staged_capacity];
    const auto [width, height] = task.result.shape;
    const unsigned image = first_image + blockIdx.z;
    const int x = blockIdx.x * tile_side + threadIdx.x;
    const int top = blockIdx.y * tile_side;
    const int bottom = min(top + tile_side, height) - 1;
    const SampledLine line = task.line(image, min(x, width - 1));
    const Span across(line.at(top).x, line.at(bottom).x);
    const Span down(line.at(top).y, line.at(bottom).y);
    const float* source = task.source.image(image % static_cast<unsigned>(task.source.count));

    const int pitch = across.length | 1;
    const bool fits =
        static_cast<int64_t>(pitch) * down.length <= staged_capacity && !across.was_clamped() && !down.was_clamped();
    if (fits) stage(source, task.source.shape, task.edges, across, down, staged, pitch);
    if (x >= width) return;

    size_t at = (static_cast<size_t>(image) * height + top + threadIdx.y) * width + x;
    const auto store = [&](int y, float value) {
        if (task.weights != nullptr) value *= __ldg(task.weights + y * width + x);
        task.result.data[at] = value;
        if (task.squares != nullptr) task.squares[at] = value * value;
        at += tile_warps * width;
    };
    if (!fits) {
        for (int y = top + threadIdx.y; y <= bottom; y += tile_warps)
            store(y, sample_image(source, task.source.shape, task.edges, line.at(y)));
        return;
    }
    const auto pixel = [&](int column, int row) { return staged[(row - down.first) * pitch + column - across.first]; };
#pragma unroll
    for (int step = 0; step < tile_side; step += tile_warps)
        if (const int y = top + threadIdx.y + step; y <= bottom) store(y, bilinear(line.at(y), pixel));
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

bool takes_wide_stores(const float* data) { return reinterpret_cast<uintptr_t>(data) % sizeof(float4) == 0; }

class CudaImageKernels final : public ImageKernels {
public:
    explicit CudaImageKernels(cudaStream_t stream) : stream_(stream) {}

    void resample(const Resampling& task) override {
        for (size_t first = 0; first < task.result.count; first += most_images_per_launch) {
            const dim3 grid(divide_rounding_up(task.result.shape.width, tile_side),
                            divide_rounding_up(task.result.shape.height, tile_side),
                            std::min(most_images_per_launch, task.result.count - first));
            resample_tiles<<<grid, dim3(tile_side, tile_warps), 0, stream_>>>(task, first);
            check_launch("resampling images");
        }
    }

    void pad(const Padding& task) override {
        const bool wide =
            task.result.shape.width % 4 == 0 && takes_wide_stores(task.result.data) && takes_wide_stores(task.squares);
        const size_t runs = task.result.shape.pixels() / (wide ? 4 : 1);
        for (size_t first = 0; first < task.result.count; first += most_images_per_launch) {
            const dim3 grid(divide_rounding_up<size_t>(runs, block_threads),
                            std::min(most_images_per_launch, task.result.count - first));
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
