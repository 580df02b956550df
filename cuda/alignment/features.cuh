#pragma once

#include <type_traits>

#include "backend/alignment/search.h"
#include "cuda/alignment/team.cuh"
#include "cuda/tensor_cores.cuh"

namespace corral::cuda {

/// Particles' features in half precision, stored as the tensor cores' left operands: tiles of 16 shifts, in steps of
/// 8 components. The last shift is repeated to fill its tile.
struct TiledFeatures {
    static constexpr int tile_shifts = 16;
    static constexpr int step_components = 8;

    uint4* operands;  ///< [particle][tile][step][lane]
    int shifts;
    int steps;

    __host__ __device__ int tiles() const { return divide_rounding_up(shifts, tile_shifts); }
    __host__ __device__ size_t operands_per_particle() const {
        return static_cast<size_t>(tiles()) * steps * warp_size;
    }
    /// Tiles count on from one particle to the next.
    __device__ uint4* tile(size_t index) const { return operands + index * steps * warp_size; }
    /// The shift that a lane holds in the upper (0) or lower (1) half of one of a particle's tiles.
    __device__ int shift(int tile, int half, int lane) const {
        return min(tile * tile_shifts + 8 * half + lane / 4, shifts - 1);
    }

    __device__ Complex operator()(size_t particle, int shift, int component) const {
        const uint4* step = tile(particle * tiles() + shift / tile_shifts) + component / step_components * warp_size;
        const auto* words = reinterpret_cast<const __half2*>(step + shift % 8 * 4 + component % 4);
        const float2 value = __half22float2(words[component / 4 % 2 * 2 + shift / 8 % 2]);
        return {value.x, value.y};
    }
};

/// Calls `use` with the steps of one parity as a constant, so that kernels can keep a whole tile in registers.
template <int Steps = alignment::SearchModel::most_components / (2 * TiledFeatures::step_components), typename Use>
auto with_parity_steps(int steps, const Use& use) {
    if constexpr (Steps > 2)
        if (steps < 2 * Steps) return with_parity_steps<Steps - 1>(steps, use);
    return use(std::integral_constant<int, Steps>{});
}

}  // namespace corral::cuda
