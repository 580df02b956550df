#include <cuda_pipeline_primitives.h>

#include <type_traits>

#include "backend/buffer.h"
#include "cuda/check.h"
#include "cuda/convolution/filters.h"

namespace corral::cuda {
namespace {

using convolution::Filtering;

// A block stages a patch of the padded image, and each thread sums 4 x 4 results in registers.
constexpr int run = 4;
constexpr int thread_rows = 4;
constexpr int warps = 8;
constexpr int patch_width = 32 * run;
constexpr int patch_height = warps * thread_rows;

// Larger taps are cut into pieces: shared memory holds no more, and single precision sums no more accurately.
constexpr std::array piece_widths{3, 5, 7, 9, 13, 17};
constexpr int tallest_piece = 32;

template <int Width>
struct Staged {
    static constexpr int tap_pitch = round_up(Width, run);
    static constexpr int window = round_up(run + Width - 1, run);
    static constexpr int pitch = patch_width - run + window;

    float* taps;
    float* pixels;

    __device__ Staged(float* memory, int piece_height) : taps(memory), pixels(memory + piece_height * tap_pitch) {}
    static size_t bytes(int piece_height) {
        return sizeof(float) * (piece_height * tap_pitch + (patch_height + piece_height - 1) * pitch);
    }

    /// `piece` is the first tap of the piece, and (x, y) the first padded position that it reads.
    __device__ void fill(const Filtering& job, size_t image, int x, int y, const float* piece, int tap_row_length,
                         Shape shape) const {
        constexpr int rounds = divide_rounding_up(pitch, 32);
        int columns[rounds];
#pragma unroll
        for (int i = 0; i < rounds; ++i) columns[i] = job.across.pixel(x + 32 * i + threadIdx.x);
        for (int line = threadIdx.y; line < patch_height + shape.height - 1; line += warps) {
            const float* row = job.row(image, y + line);
            float* to = pixels + line * pitch + threadIdx.x;
#pragma unroll
            for (int i = 0; i < rounds; ++i) {
                if (32 * i + 32 > pitch && 32 * i + threadIdx.x >= pitch) break;
                if (row == nullptr || columns[i] < 0)
                    to[32 * i] = 0;
                else
                    __pipeline_memcpy_async(to + 32 * i, row + columns[i], sizeof(float));
            }
        }
        __pipeline_commit();
        if (threadIdx.x < tap_pitch)
            for (int line = threadIdx.y; line < shape.height; line += warps)
                taps[line * tap_pitch + threadIdx.x] =
                    threadIdx.x < shape.width ? piece[static_cast<size_t>(line) * tap_row_length + threadIdx.x] : 0;
        __pipeline_wait_prior(0);
    }

    template <int Count>
    __device__ static void load(const float* from, float (&values)[Count]) {
#pragma unroll
        for (int i = 0; i < Count; i += run) {
            const float4 four = *reinterpret_cast<const float4*>(from + i);
            values[i] = four.x, values[i + 1] = four.y, values[i + 2] = four.z, values[i + 3] = four.w;
        }
    }

    /// Each row of pixels is loaded once, and serves every row of results that it lies under.
    __device__ void sum(int piece_height, float level, float (&sums)[thread_rows][run]) const {
        const float* line = pixels + threadIdx.y * thread_rows * pitch + threadIdx.x * run;
        for (int y = 0; y < piece_height + thread_rows - 1; ++y, line += pitch) {
            float values[window];
            load(line, values);
#pragma unroll
            for (float& value : values) value -= level;
#pragma unroll
            for (int row = 0; row < thread_rows; ++row) {
                if (static_cast<unsigned>(y - row) >= static_cast<unsigned>(piece_height)) continue;
                float weights[tap_pitch];
                load(taps + (y - row) * tap_pitch, weights);
#pragma unroll
                for (int j = 0; j < Width; ++j)
#pragma unroll
                    for (int i = 0; i < run; ++i) sums[row][i] += weights[j] * values[i + j];
            }
        }
    }
};

template <typename Total>
__device__ void store(const Filtering& job, size_t image, int x, int y, const Total (&totals)[thread_rows][run]) {
    const auto [width, height] = job.result.shape;
    const float offset = job.level(image) * job.gain;
    bool finite = true;
#pragma unroll
    for (int row = 0; row < thread_rows; ++row) {
        if (y + row >= height) break;
        float values[run];
#pragma unroll
        for (int i = 0; i < run; ++i) {
            values[i] = static_cast<float>(totals[row][i]) + offset;
            finite &= x + i >= width || isfinite(values[i]);
        }
        float* to = job.result_row(image, y + row) + x;
        if (x + run <= width && reinterpret_cast<uintptr_t>(to) % sizeof(float4) == 0) {
            __stwb(reinterpret_cast<float4*>(to), {values[0], values[1], values[2], values[3]});
        } else {
#pragma unroll
            for (int i = 0; i < run; ++i)
                if (x + i < width) to[i] = values[i];
        }
    }
    if (!finite) *job.spoiled = 1;
}

template <int Width, bool ManyPieces>
__global__ void __launch_bounds__(32 * warps)
    sum_patches(Filtering job, ImagesView<const float> taps, int piece_height, size_t first_image) {
    extern __shared__ float4 memory[];
    const Staged<Width> staged(reinterpret_cast<float*>(memory), piece_height);
    const size_t image = first_image + blockIdx.z;
    const int x = blockIdx.x * patch_width;
    const int y = blockIdx.y * patch_height;
    std::conditional_t<ManyPieces, double, float> totals[thread_rows][run] = {};
    const auto add_piece = [&](int left, int top) {
        const Shape piece{taps.shape.width - left, min(piece_height, taps.shape.height - top)};
        staged.fill(job, image, x + left, y + top, taps.data + static_cast<size_t>(top) * taps.shape.width + left,
                    taps.shape.width, piece);
        __syncthreads();
        float sums[thread_rows][run] = {};
        staged.sum(piece.height, job.level(image), sums);
#pragma unroll
        for (int i = 0; i < thread_rows * run; ++i) totals[i / run][i % run] += sums[i / run][i % run];
    };
    if constexpr (ManyPieces) {
        for (int top = 0; top < taps.shape.height; top += piece_height)
            for (int left = 0; left < taps.shape.width; left += Width) {
                add_piece(left, top);
                __syncthreads();
            }
    } else {
        add_piece(0, 0);
    }
    store(job, image, x + threadIdx.x * run, y + threadIdx.y * thread_rows, totals);
}

/// The length of the fewest equal pieces that are no longer than `longest`.
int piece_length(int length, int longest) { return divide_rounding_up(length, divide_rounding_up(length, longest)); }

class DirectFilter final : public convolution::Filter {
public:
    DirectFilter(CudaBackend& backend, ImagesView<const float> taps)
        : backend_(backend), taps_(backend, taps.size()), shape_(taps.shape) {
        backend.copy(taps_.data(), taps.data, taps_.bytes());
    }

    void apply(const Filtering& job) override { launch(job); }

private:
    template <size_t Index = 0>
    void launch(const Filtering& job) {
        constexpr int width = piece_widths[Index];
        if constexpr (Index + 1 < piece_widths.size())
            if (width < piece_length(shape_.width, piece_widths.back())) return launch<Index + 1>(job);
        const int height = piece_length(shape_.height, tallest_piece);
        const bool many_pieces = width < shape_.width || height < shape_.height;
        const auto kernel = many_pieces ? sum_patches<width, true> : sum_patches<width, false>;
        for (size_t first = 0; first < job.result.count; first += most_grid_layers) {
            const dim3 grid(divide_rounding_up(job.result.shape.width, patch_width),
                            divide_rounding_up(job.result.shape.height, patch_height),
                            std::min(most_grid_layers, job.result.count - first));
            kernel<<<grid, dim3(32, warps), Staged<width>::bytes(height), backend_.stream()>>>(
                job, {taps_.data(), shape_}, height, first);
            check_launch("convolving directly");
        }
    }

    CudaBackend& backend_;
    Buffer<float> taps_;
    Shape shape_;
};

}  // namespace

std::unique_ptr<convolution::Filter> make_direct_filter(CudaBackend& backend, ImagesView<const float> taps) {
    return std::make_unique<DirectFilter>(backend, taps);
}

}  // namespace corral::cuda
