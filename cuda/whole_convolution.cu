// A product of spectra and its inverse 2D transform in one launch. With cuFFT the data crosses device memory three
// times; here, once. A few blocks share an image: each transforms some of its columns into the output array, and then
// some rows of an earlier image, in place, while they are still in the L2 cache.

#include <algorithm>
#include <cuda/atomic>
#include <vector>

#include "cuda/check.h"
#include "cuda/fused_convolution.h"

namespace corral::cuda {
namespace {

/// How far the rows trail the columns: enough that they seldom wait, and little enough for the cache.
constexpr unsigned trailing_threads = 1U << 16U;

/// The inverse transform, without scaling, is the forward one read backwards.
template <int size>
__device__ __forceinline__ void invert_in_registers(const Complex* input, Complex* output) {
    Complex forward[size];
    transform<size>(input, forward);
#pragma unroll
    for (int k = 0; k < size; ++k) output[k] = forward[(size - k) % size];
}

__device__ __forceinline__ Complex as_complex(float2 value) { return {value.x, value.y}; }

/// A team of `members` threads holds one line, and member m its elements m, m + members and so on, `held` in all.
template <int held, int members>
struct LineTransform {
    static constexpr int side = held * members;
    static constexpr int half = side / 2;
    /// Many neighbouring columns make for whole cache lines, as far as shared memory allows.
    static constexpr int block_threads = held > 16 ? 256 : 32 * members;
    static constexpr int blocks_at_once = (held > 16 ? 512 : 1024) / block_threads;
    static constexpr int teams = block_threads / members;
    static constexpr int blocks_per_image = half / teams;
    /// Padded so that neither way of interleaving the teams has bank conflicts.
    static constexpr int exchanged_per_team = round_up(held * (members + 1), 32) + members;

    Complex values[held];

    /// The team swaps values through exchange[0], exchange[stride] and so on.
    template <int stride>
    __device__ __forceinline__ void invert(int member, const Complex* twiddles, float* exchange) {
        Complex partial[held];
        invert_in_registers<held>(values, partial);
#pragma unroll
        for (int k = 1; k < held; ++k) partial[k] = partial[k] * twiddles[k * members + member];
        const auto transpose = [&](float Complex::*part) {
#pragma unroll
            for (int k = 0; k < held; ++k) exchange[(k * (members + 1) + member) * stride] = partial[k].*part;
            __syncthreads();
#pragma unroll
            for (int i = 0; i < held; ++i)
                partial[i].*part = exchange[((member + i / members * members) * (members + 1) + i % members) * stride];
        };
        transpose(&Complex::re);
        __syncthreads();
        transpose(&Complex::im);
#pragma unroll
        for (int j = 0; j < held / members; ++j) {
            Complex done[members];
            invert_in_registers<members>(partial + j * members, done);
#pragma unroll
            for (int k = 0; k < members; ++k) values[j + k * (held / members)] = done[k];
        }
    }

    /// Real rows y and y + half will come from one complex line. Its frequencies k and -k are left at position k of
    /// those two rows, and frequency `half` takes the place of -0.
    __device__ __forceinline__ void columns(const Complex* __restrict__ first, const Complex* __restrict__ second,
                                            int part, const Complex* twiddles, float* exchange, Complex* image) {
        const int team = threadIdx.x % teams;
        const int member = threadIdx.x / teams;
        const int x = part * teams + team;
        const auto product = [&](int i, int column) {
            const int at = (member + i * members) * (half + 1) + column;
            return 1.0F / (side * side) * first[at] * as_complex(__ldcs(reinterpret_cast<const float2*>(second + at)));
        };
#pragma unroll
        for (int i = 0; i < held; ++i) values[i] = product(i, x);
        if (x == 0) {  // The first and the last column transform to real values, so they can share a line.
#pragma unroll
            for (int i = 0; i < held; ++i) values[i] = values[i] - turned<1, 4>(product(i, half));
        }
        invert<teams>(member, twiddles, exchange + team);
#pragma unroll
        for (int i = 0; i < held / 2; ++i) {
            const Complex upper = values[i];
            const Complex lower = values[i + held / 2];
            Complex* at = image + (member + i * members) * half + x;
            at[0] = x == 0 ? Complex{upper.re, lower.re} : Complex{upper.re - lower.im, lower.re + upper.im};
            at[half * half] = x == 0 ? Complex{upper.im, lower.im} : Complex{upper.re + lower.im, lower.re - upper.im};
        }
    }

    __device__ __forceinline__ void rows(int part, const Complex* twiddles, float* exchange, float* image) {
        const int team = threadIdx.x / members;
        const int member = threadIdx.x % members;
        float* upper = image + (part * teams + team) * side;
        float* lower = upper + half * side;
#pragma unroll
        for (int i = 0; i < held / 2; ++i) {
            const int k = member + i * members;
            values[i] = as_complex(__ldcg(reinterpret_cast<const float2*>(upper) + k));
            values[i + held / 2] =
                as_complex(__ldcg(reinterpret_cast<const float2*>(lower) + ((half - k) & (half - 1))));
        }
        invert<1>(member, twiddles, exchange + team * exchanged_per_team);
#pragma unroll
        for (int i = 0; i < held; ++i) {
            __stcs(upper + member + i * members, values[i].re);
            __stcs(lower + member + i * members, values[i].im);
        }
    }
};

/// counters[0] hands out the work in the order in which blocks start, so a block only ever waits for blocks that have
/// started. counters[1 + image] counts the blocks that have stored their columns, and then those that have seen all of
/// them do so. Each ends at 0 again.
template <typename Line>
__global__ void __launch_bounds__(Line::block_threads, Line::blocks_at_once)
    convolve_whole(SpectrumPairs pairs, unsigned trail, const Complex* __restrict__ all_twiddles, unsigned* counters,
                   float* results) {
    using Counter = ::cuda::atomic_ref<unsigned, ::cuda::thread_scope_device>;
    constexpr unsigned blocks = Line::blocks_per_image;
    __shared__ float exchange[Line::teams * Line::exchanged_per_team];
    __shared__ float2 kept_twiddles[Line::side];  // Acquiring a counter empties the L1 cache.
    __shared__ unsigned ticket;
    auto* twiddles = reinterpret_cast<Complex*>(kept_twiddles);
    if (threadIdx.x == 0) ticket = atomicInc(counters, gridDim.x - 1);
    for (int i = threadIdx.x; i < Line::side; i += Line::block_threads) twiddles[i] = all_twiddles[i];
    __syncthreads();
    const unsigned pair = ticket / blocks;
    const int part = ticket % blocks;
    const auto image = [&](size_t index) { return results + index * Line::side * Line::side; };

    Line line;
    if (pair < pairs.count)
        line.columns(pairs.first.of(pairs.begin + pair), pairs.second.of(pairs.begin + pair), part, twiddles, exchange,
                     reinterpret_cast<Complex*>(image(pair)));
    if (threadIdx.x == 0 && pair >= trail) {
        unsigned& earlier = counters[1 + pair - trail];
        while (Counter(earlier).load(::cuda::memory_order_acquire) < blocks) continue;
        atomicInc(&earlier, 2 * blocks - 1);
    }
    __syncthreads();
    if (threadIdx.x == 0 && pair < pairs.count) Counter(counters[1 + pair]).fetch_add(1, ::cuda::memory_order_release);
    if (pair >= trail) line.rows(part, twiddles, exchange, image(pair - trail));
}

template <int held, int members>
class WholeConvolution final : public FusedConvolution {
public:
    using Line = LineTransform<held, members>;

    WholeConvolution(CudaBackend& backend, size_t batch) : backend_(backend), counters_(backend, batch + 1) {
        std::vector<Complex> twiddles;
        for (int k = 0; k < held; ++k)
            for (int member = 0; member < members; ++member) {
                const Position unit = unit_vector(static_cast<float>(k * member) / Line::side);
                twiddles.push_back({unit.x, unit.y});
            }
        twiddles_ = Buffer<Complex>(backend, twiddles);
        counters_.zero();
    }

    void run(const SpectrumPairs& pairs, float* results) override {
        const unsigned trail = std::min(trailing_threads / (Line::block_threads * Line::blocks_per_image), pairs.count);
        convolve_whole<Line>
            <<<(pairs.count + trail) * Line::blocks_per_image, Line::block_threads, 0, backend_.stream()>>>(
                pairs, trail, twiddles_.data(), counters_.data(), results);
        check_launch("convolving");
    }

private:
    CudaBackend& backend_;
    Buffer<unsigned> counters_;
    Buffer<Complex> twiddles_;
};

}  // namespace

std::unique_ptr<FusedConvolution> plan_whole_convolution(CudaBackend& backend, Shape shape, size_t batch) {
    switch (shape.width == shape.height ? shape.width : 0) {
        case 64:
            return std::make_unique<WholeConvolution<8, 8>>(backend, batch);
        case 128:
            return std::make_unique<WholeConvolution<16, 8>>(backend, batch);
        case 256:
            return std::make_unique<WholeConvolution<16, 16>>(backend, batch);
        case 512:
            return std::make_unique<WholeConvolution<32, 16>>(backend, batch);
        case 1024:
            return std::make_unique<WholeConvolution<32, 32>>(backend, batch);
        default:
            return nullptr;
    }
}

}  // namespace corral::cuda
