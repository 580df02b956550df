#include "cuda/alignment/projection.cuh"

namespace corral::cuda {
namespace {
using namespace alignment;

constexpr int step_points = 16;
constexpr int warp_tiles = 2;
constexpr int block_warps = 4;

struct Operands {
    const float2* wave_numbers;  ///< for each point: the phase that undoes a shift of one pixel, in x and in y
    int points;
    const uint4* basis;  ///< right operands: [step of points][step of components][lane]
    const Shift* shifts;
};

/// A point of a particle's spectrum. In this form its real part at any shift takes one cosine.
struct alignas(16) Wave {
    float per_x, per_y, phase, amplitude;

    __device__ float at(Shift shift, float lag) const {
        return amplitude * __cosf(per_x * shift.x + (per_y * shift.y + (phase - lag)));
    }
};

/// A warp does the components of one parity, for two tiles.
template <int Steps>
__global__ void __launch_bounds__(block_warps* warp_size)
    project(SearchBatch batch, Operands operands, TiledFeatures features) {
    extern __shared__ Wave waves[];
    const size_t particle = blockIdx.x;
    const int point_steps = divide_rounding_up(operands.points, step_points);
    const float scale = sqrtf(batch.inverse_power[particle]);
    for (int i = static_cast<int>(threadIdx.x); i < point_steps * step_points; i += block_warps * warp_size) {
        waves[i] = {};
        if (i >= operands.points) continue;
        const Complex value = scale * batch.values[particle * batch.stride + i];
        waves[i] = {operands.wave_numbers[i].x, operands.wave_numbers[i].y, atan2f(value.im, value.re),
                    sqrtf(dot(value, value))};
    }
    __syncthreads();

    const int lane = static_cast<int>(threadIdx.x % warp_size);
    const int warp = static_cast<int>(blockIdx.y * block_warps + threadIdx.x / warp_size);
    const int parity = warp % 2;
    const int first_tile = warp / 2 * warp_tiles;
    if (first_tile >= features.tiles()) return;
    // The imaginary part is the real part a quarter of a turn earlier.
    const float lag = static_cast<float>(parity) * two_pi / 4;
    Shift shifts[warp_tiles][2];
    for (int t = 0; t < warp_tiles; ++t)
        for (int half = 0; half < 2; ++half)
            shifts[t][half] = operands.shifts[features.shift(first_tile + t, half, lane)];

    FloatSums sums[warp_tiles][Steps][2] = {};
    for (int point_step = 0; point_step < point_steps; ++point_step) {
        const Wave* own = waves + point_step * step_points + lane % 4 * 2;
        const auto pair = [&](int first, Shift shift) {
            return pack_halves(own[first].at(shift, lag), own[first + 1].at(shift, lag));
        };
        uint4 left[warp_tiles];
        for (int t = 0; t < warp_tiles; ++t)
            left[t] = {pair(0, shifts[t][0]), pair(0, shifts[t][1]), pair(8, shifts[t][0]), pair(8, shifts[t][1])};
#pragma unroll
        for (int step = 0; step < Steps; ++step) {
            const uint4 right = __ldg(operands.basis + ((2 * point_step + parity) * Steps + step) * warp_size + lane);
            for (int t = 0; t < warp_tiles; ++t) {
                multiply_add(sums[t][step][0], left[t], right.x, right.y);
                multiply_add(sums[t][step][1], left[t], right.z, right.w);
            }
        }
    }
#pragma unroll
    for (int t = 0; t < warp_tiles; ++t) {
        if (first_tile + t >= features.tiles()) break;
        uint4* out = features.tile(particle * features.tiles() + first_tile + t) + parity * Steps * warp_size + lane;
        for (int step = 0; step < Steps; ++step) {
            const auto& [a, b] = sums[t][step];
            out[step * warp_size] = {pack_halves(a[0], a[1]), pack_halves(a[2], a[3]), pack_halves(b[0], b[1]),
                                     pack_halves(b[2], b[3])};
        }
    }
}

std::vector<float2> wave_numbers(const SearchModel& model) {
    const float per_cycle = -two_pi / static_cast<float>(model.box);
    std::vector<float2> numbers(model.points);
    for (int i = 0; i < model.points; ++i) numbers[i] = {per_cycle * model.kx[i], per_cycle * model.ky[i]};
    return numbers;
}

std::vector<uint4> basis_operands(const SearchModel& model) {
    const auto value = [&](int point, int column) {
        if (point >= model.points) return 0.F;
        const Complex b = model.basis[static_cast<size_t>(point) * model.components() + column / 2];
        return column % 2 == 0 ? b.re : b.im;
    };
    const auto pair = [&](int point, int column) {
        return pack_halves(value(point, column), value(point + 1, column));
    };
    std::vector<uint4> operands;
    for (int first_point = 0; first_point < model.points; first_point += step_points)
        for (int first_column = 0; first_column < 2 * model.components();
             first_column += 2 * TiledFeatures::step_components)
            for (int lane = 0; lane < warp_size; ++lane) {
                const int point = first_point + lane % 4 * 2;
                const int column = first_column + lane / 4;
                operands.push_back({pair(point, column), pair(point + 8, column), pair(point, column + 8),
                                    pair(point + 8, column + 8)});
            }
    return operands;
}

}  // namespace

Projection::Projection(Backend& backend, const SearchModel& model)
    : wave_numbers_(backend, wave_numbers(model)), basis_(backend, basis_operands(model)) {}

void Projection::run(const SearchBatch& batch, const Shift* shifts, TiledFeatures features, cudaStream_t stream) const {
    const Operands operands{wave_numbers_.data(), static_cast<int>(wave_numbers_.size()), basis_.data(), shifts};
    const dim3 grid(batch.count, divide_rounding_up(2 * divide_rounding_up(features.tiles(), warp_tiles), block_warps));
    const size_t shared_bytes = sizeof(Wave) * round_up(operands.points, step_points);
    const auto kernel = with_parity_steps(features.steps, [](auto steps) { return project<decltype(steps)::value>; });
    kernel<<<grid, block_warps * warp_size, shared_bytes, stream>>>(batch, operands, features);
    check_launch("starting the projection");
}

}  // namespace corral::cuda
