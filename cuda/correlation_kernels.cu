#include <algorithm>

#include "backend/correlation_kernels.h"
#include "cuda/check.h"
#include "cuda/fused_convolution.h"
#include "cuda/warp.cuh"

namespace corral::cuda {
namespace {

constexpr unsigned block_threads = 256;
constexpr unsigned search_threads = 128;

unsigned blocks_for(size_t threads) { return divide_rounding_up<size_t>(threads, block_threads); }

/// A thread's place among the items of a batch of equal arrays.
struct Item {
    size_t index;
    unsigned array;
    unsigned within;

    __device__ explicit Item(size_t array_size)
        : index(static_cast<size_t>(blockIdx.x) * blockDim.x + threadIdx.x),
          array(index / array_size),
          within(index - array * array_size) {}
};

/// One block across for each pair.
__global__ void multiply_spectra(SpectrumPairs pairs, float scale, Complex* __restrict__ products) {
    const size_t size = pairs.shape().pixels();
    const Complex* __restrict__ first = pairs.first.of(pairs.begin + blockIdx.x);
    const Complex* __restrict__ second = pairs.second.of(pairs.begin + blockIdx.x);
    products += blockIdx.x * size;
#pragma unroll 4
    for (size_t i = blockIdx.y * block_threads + threadIdx.x; i < size; i += gridDim.y * block_threads)
        products[i] = scale * first[i] * second[i];
}

__global__ void keep_nearest_lags(ImagesView<const float> whole, ImagesView<float> nearest) {
    const Item item(nearest.shape.pixels());
    if (item.array >= nearest.count) return;
    const auto [width, height] = nearest.shape;
    const size_t row = uncropped_index(item.within / width, height, whole.shape.height);
    const int column = uncropped_index(item.within % width, width, whole.shape.width);
    nearest.data[item.index] = whole.image(item.array)[row * whole.shape.width + column];
}

__global__ void sum_rows(SpectrumPairs pairs, const Complex* weights, Complex* sums) {
    const auto [width, height] = pairs.shape();
    const Item item(width);
    if (item.array >= pairs.count) return;
    const Complex* first = pairs.first.of(pairs.begin + item.array) + item.within;
    const Complex* second = pairs.second.of(pairs.begin + item.array) + item.within;
    Complex sum{};
#pragma unroll 8
    for (int y = 0; y < height; ++y) sum = sum + first[y * width] * weights[y] * second[y * width];
    sums[item.index] = sum;
}

__device__ Move best_in_warp(Move move) {
    return across_warp(move, [](Move own, Move other) { return other.beats(own) ? other : own; });
}

/// One block for each pair.
template <typename Moves>
__global__ void search_moves(Moves moves, Registration registration) {
    constexpr int warps = search_threads / warp_size;
    __shared__ int3 leaders[warps];
    const Move leader = best_in_warp(best_move(moves, blockIdx.x, registration, threadIdx.x, search_threads));
    if (threadIdx.x % warp_size == 0)
        leaders[threadIdx.x / warp_size] = {__float_as_int(leader.score), leader.distance, leader.index};
    __syncthreads();
    if (threadIdx.x >= warp_size) return;
    const int3 own = leaders[threadIdx.x % warps];
    const Move best = best_in_warp({__int_as_float(own.x), own.y, own.z});
    if (threadIdx.x == 0) make_move(moves, blockIdx.x, best, registration);
}

class CudaCorrelationKernels final : public CorrelationKernels {
public:
    explicit CudaCorrelationKernels(CudaBackend& backend) : backend_(backend) {}

    std::unique_ptr<FusedConvolution> plan_fused(Shape shape, Shape lags, size_t batch) override {
        return lags == shape ? plan_whole_convolution(backend_, shape, batch)
                             : plan_pruned_convolution(backend_, shape, lags, batch);
    }

    // Enough to hide the launches.
    size_t chunk_bytes() const override { return size_t{256} << 20; }

    void multiply(const SpectrumPairs& pairs, float scale, Complex* products) override {
        constexpr unsigned values_per_thread = 8;
        const dim3 grid(pairs.count,
                        std::min(divide_rounding_up(blocks_for(pairs.shape().pixels()), values_per_thread), 1024U));
        multiply_spectra<<<grid, block_threads, 0, backend_.stream()>>>(pairs, scale, products);
        check_launch("multiplying spectra");
    }

    void crop_lags(ImagesView<const float> whole, ImagesView<float> nearest) override {
        keep_nearest_lags<<<blocks_for(nearest.size()), block_threads, 0, backend_.stream()>>>(whole, nearest);
        check_launch("cropping convolutions");
    }

    void sum_product_rows(const SpectrumPairs& pairs, const Complex* weights, Complex* sums) override {
        const size_t columns = static_cast<size_t>(pairs.count) * pairs.shape().width;
        sum_rows<<<blocks_for(columns), block_threads, 0, backend_.stream()>>>(pairs, weights, sums);
        check_launch("summing rings");
    }

    void make_best_moves(const ShiftMoves& moves, const Registration& registration) override {
        search(moves, registration);
    }
    void make_best_moves(const TurnMoves& moves, const Registration& registration) override {
        search(moves, registration);
    }

private:
    template <typename Moves>
    void search(const Moves& moves, const Registration& registration) {
        search_moves<<<registration.count, search_threads, 0, backend_.stream()>>>(moves, registration);
        check_launch("finding correlation peaks");
    }

    CudaBackend& backend_;
};

}  // namespace

std::unique_ptr<CorrelationKernels> CudaBackend::correlation_kernels() {
    return std::make_unique<CudaCorrelationKernels>(*this);
}

}  // namespace corral::cuda
