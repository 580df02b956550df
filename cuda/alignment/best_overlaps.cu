// A block turns as many templates as fit into shared memory, and its warps then stream tiles of features past them
// without waiting for each other. Templates come in chunks of 8 templates x 8 angles. With the templates side by side,
// a lane holds all 8 angles of its two templates, so the maximum over angles needs no exchange between lanes.
#include "cuda/alignment/best_overlaps.cuh"

#include <algorithm>

#include "backend/selection.h"

namespace corral::cuda {
using namespace alignment;

struct BestOverlaps::Problem {
    SearchBatch batch;
    SearchTables tables;
    TiledFeatures features;
    int angles;
    int chunks;
    int block_chunks;
};

namespace {
using Problem = BestOverlaps::Problem;

constexpr int chunk_templates = 8;
constexpr int chunk_angles = 8;
/// Shared memory is [chunk][angle][block of 4 components][template][component].
constexpr int block_bytes = 128;
constexpr int step_bytes = 2 * block_bytes;

__host__ __device__ int chunks_per_template(int angles) { return angles / 2 / chunk_angles; }

template <int Components>
__device__ void turn_templates(const Problem& problem, int first_chunk, int chunks, uint32_t* words) {
    const SearchTables& tables = problem.tables;
    const int per_template = chunks_per_template(problem.angles);
    for (int i = static_cast<int>(threadIdx.x); i < chunks * chunk_angles * Components;
         i += static_cast<int>(blockDim.x)) {
        const int component = i % Components;
        const int chunk = first_chunk + i / (chunk_angles * Components);
        const int angle = chunk % per_template * chunk_angles + i / Components % chunk_angles;
        const Complex turn =
            unit_phase(-static_cast<float>(tables.orders[component]) * SearchModel::turns(angle, problem.angles));
        const int first_template = chunk / per_template * chunk_templates;
#pragma unroll
        for (int n = 0; n < chunk_templates; ++n) {
            const int slot = (n + i / 4) % chunk_templates;  // staggered, to spread the lanes over the banks
            const int source = min(first_template + slot, tables.templates - 1);
            const Complex value = turn * tables.coefficients[static_cast<size_t>(source) * Components + component];
            words[(i / 4 * chunk_templates + slot) * 4 + i % 4] = pack_halves(value.re, value.im);
        }
    }
}

/// Half a turn negates the odd orders, so the better of two opposite angles has the even sum plus the odd one's size.
__device__ void keep_best(__half2 (&best)[2], const uint32_t (&even)[2], const uint32_t (&odd)[2]) {
    for (int half = 0; half < 2; ++half)
        best[half] = __hmax2(best[half], __hadd2(as_halves(even[half]), __habs2(as_halves(odd[half]))));
}

// Both kinds of product add the steps from last to first: the low orders are the largest, and are then rounded once.

/// For any tensor cores. Two tiles share each read of the templates.
template <int Steps>
struct WarpProducts {
    static constexpr bool compiled = true;
    static constexpr int threads = 256;
    static constexpr int tiles = 2;

    __device__ static void publish_templates() {}

    __device__ void operator()(const uint4 (&left)[tiles][2 * Steps], uint32_t chunk, __half2 (&best)[tiles][2]) {
        const unsigned lane = threadIdx.x % warp_size;
        const uint32_t rows = chunk + lane % 16 * 16 + lane / 16 * Steps * step_bytes;
#pragma unroll 2
        for (int angle = 0; angle < chunk_angles; ++angle) {
            uint32_t even[tiles][2] = {};
            uint32_t odd[tiles][2] = {};
#pragma unroll
            for (int step = Steps - 1; step >= 0; --step) {
                const uint4 right = load_blocks(rows + (angle * 2 * Steps + step) * step_bytes);
                for (int t = 0; t < tiles; ++t) {
                    multiply_add(even[t], left[t][step], right.x, right.y);
                    multiply_add(odd[t], left[t][Steps + step], right.z, right.w);
                }
            }
            for (int t = 0; t < tiles; ++t) keep_best(best[t], even[t], odd[t]);
        }
    }
};

/// For Hopper. While one warpgroup reads features or takes maxima, the other three keep the tensor cores busy.
template <int Steps>
struct WarpgroupProducts {
    static constexpr bool compiled = warpgroup::compiled;
    static constexpr int threads = 512;
    static constexpr int tiles = 1;

    __device__ static void publish_templates() { warpgroup::publish_shared_writes(); }

    __device__ void operator()(const uint4 (&left)[tiles][2 * Steps], uint32_t chunk, __half2 (&best)[tiles][2]) {
        const uint64_t first = warpgroup::describe(chunk, block_bytes, 2 * Steps * step_bytes);
        warpgroup::begin();
#pragma unroll
        for (int step = Steps - 1; step >= 0; --step) {
            warpgroup::multiply(even, left[0][step], first + step * step_bytes / 16, step < Steps - 1);
            warpgroup::multiply(odd, left[0][Steps + step], first + (Steps + step) * step_bytes / 16, step < Steps - 1);
        }
        warpgroup::finish(even, odd);
        for (int angle = 0; angle < chunk_angles; ++angle) keep_best(best[0], even[angle], odd[angle]);
    }

    warpgroup::Sums even = {};
    warpgroup::Sums odd = {};
};

/// What a lane needs to turn the overlaps of its two shifts into keys.
class TileKeys {
public:
    TileKeys() = default;
    __device__ TileKeys(const Problem& problem, int tile) {
        const int particle = tile / problem.features.tiles();
        keys_ = problem.batch.keys + static_cast<size_t>(particle) * problem.tables.templates;
        for (int half = 0; half < 2; ++half) {
            shift_[half] = problem.features.shift(tile % problem.features.tiles(), half,
                                                  static_cast<int>(threadIdx.x % warp_size));
            penalty_[half] = problem.tables.penalties[shift_[half]] * problem.batch.inverse_power[particle];
        }
    }

    __device__ void raise(const __half2 (&best)[2], int first_template, int templates) const {
        const int lane = static_cast<int>(threadIdx.x % warp_size);
        uint32_t pair[2] = {};
        for (int half = 0; half < 2; ++half) {
            const float2 overlap = __half22float2(best[half]);
            pair[0] = max(pair[0], SearchKey::pack(overlap.x * overlap.x - penalty_[half], shift_[half]));
            pair[1] = max(pair[1], SearchKey::pack(overlap.y * overlap.y - penalty_[half], shift_[half]));
        }
        // Lanes 4 apart trade one template each, so that a single key is left to reduce.
        const bool second = lane / 4 % 2 != 0;
        uint32_t key = max(second ? pair[1] : pair[0], __shfl_xor_sync(whole_warp, second ? pair[0] : pair[1], 4));
        for (int distance = 8; distance < warp_size; distance *= 2)
            key = max(key, __shfl_xor_sync(whole_warp, key, distance));
        const int own = first_template + lane % 4 * 2 + (second ? 1 : 0);
        if (lane < chunk_templates && own < templates) atomicMax(keys_ + own, key);
    }

private:
    uint32_t* keys_;
    int shift_[2];
    float penalty_[2];
};

/// Where the products are not compiled, the bound of one warp tells the host so.
template <template <int> class Kind, int Steps>
__global__ void __launch_bounds__(Kind<Steps>::compiled ? Kind<Steps>::threads : warp_size, 1)
    find_best_overlaps(Problem problem) {
    using Products = Kind<Steps>;
    if constexpr (Products::compiled) {
        constexpr int components = 2 * Steps * TiledFeatures::step_components;
        constexpr int chunk_bytes = chunk_angles * 2 * Steps * step_bytes;
        constexpr int tiles_at_once = Products::threads / warp_size * Products::tiles;
        extern __shared__ __align__(block_bytes) uint32_t words[];
        const int first_chunk = static_cast<int>(blockIdx.x) * problem.block_chunks;
        const int chunks = min(problem.block_chunks, problem.chunks - first_chunk);
        turn_templates<components>(problem, first_chunk, chunks, words);
        Products::publish_templates();
        __syncthreads();

        const auto address = static_cast<uint32_t>(__cvta_generic_to_shared(words));
        const int per_template = chunks_per_template(problem.angles);
        const int tiles = static_cast<int>(problem.batch.count) * problem.features.tiles();
        Products products;
        for (int first = static_cast<int>(blockIdx.y) * tiles_at_once; first < tiles;
             first += static_cast<int>(gridDim.y) * tiles_at_once) {
            uint4 left[Products::tiles][2 * Steps];
            TileKeys keys[Products::tiles];
            for (int t = 0; t < Products::tiles; ++t) {
                // Spare warps repeat the last tile, which changes no maximum.
                const int tile =
                    min(first + static_cast<int>(threadIdx.x / warp_size) * Products::tiles + t, tiles - 1);
                for (int step = 0; step < 2 * Steps; ++step)
                    left[t][step] = __ldcg(problem.features.tile(tile) + step * warp_size + threadIdx.x % warp_size);
                keys[t] = TileKeys(problem, tile);
            }
            for (int chunk = 0, group = first_chunk / per_template; chunk < chunks; ++group) {
                __half2 best[Products::tiles][2] = {};
                const int end = min(chunks, (group + 1) * per_template - first_chunk);
#pragma unroll 1
                for (; chunk < end; ++chunk) products(left, address + chunk * chunk_bytes, best);
                for (int t = 0; t < Products::tiles; ++t)
                    keys[t].raise(best[t], group * chunk_templates, problem.tables.templates);
            }
        }
    }
}

template <template <int> class Kind>
BestOverlaps::Kernel kernel_of(int steps) {
    return with_parity_steps(steps, [](auto constant) {
        using Products = Kind<decltype(constant)::value>;
        return BestOverlaps::Kernel{find_best_overlaps<Kind, decltype(constant)::value>, Products::threads,
                                    Products::threads / warp_size * Products::tiles};
    });
}

BestOverlaps::Kernel best_kernel(int steps) {
    const BestOverlaps::Kernel hopper = kernel_of<WarpgroupProducts>(steps);
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, hopper.function), "loading the search");
    return attributes.maxThreadsPerBlock == hopper.threads && !baseline_instructions_only()
               ? hopper
               : kernel_of<WarpProducts>(steps);
}

}  // namespace

BestOverlaps::BestOverlaps(const CudaBackend& backend, const SearchModel& model)
    : multiprocessors_(backend.attribute(cudaDevAttrMultiProcessorCount)),
      angles_(model.angles),
      chunks_(divide_rounding_up(model.templates, chunk_templates) * chunks_per_template(model.angles)),
      chunk_bytes_(chunk_angles * model.components() / TiledFeatures::step_components * step_bytes) {
    backend.make_current();
    kernel_ = best_kernel(model.components() / TiledFeatures::step_components);
    const int shared_bytes = backend.attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin);
    check(cudaFuncSetAttribute(kernel_.function, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes),
          "loading the search");
    block_chunks_ = divide_rounding_up(chunks_, divide_rounding_up(chunks_, shared_bytes / chunk_bytes_));
}

/// Blocks run in waves, and each spends about a round's time on turning its templates.
int BestOverlaps::row_splits(int rounds) const {
    const int columns = divide_rounding_up(chunks_, block_chunks_);
    const auto duration = [&](int splits) {
        return divide_rounding_up(columns * splits, multiprocessors_) * (divide_rounding_up(rounds, splits) + 1);
    };
    int best = 1;
    for (int splits = 2; splits <= std::min(rounds, multiprocessors_); ++splits)
        if (duration(splits) < duration(best)) best = splits;
    return best;
}

void BestOverlaps::run(const SearchBatch& batch, const SearchTables& tables, TiledFeatures features,
                       cudaStream_t stream) const {
    const int rounds = divide_rounding_up(static_cast<int>(batch.count) * features.tiles(), kernel_.tiles_at_once);
    // Blocks that run together read the same features, which then come from the cache.
    const dim3 grid(divide_rounding_up(chunks_, block_chunks_), row_splits(rounds));
    kernel_.function<<<grid, kernel_.threads, block_chunks_ * chunk_bytes_, stream>>>(
        {batch, tables, features, angles_, chunks_, block_chunks_});
    check_launch("starting the search");
}

}  // namespace corral::cuda
