#pragma once

#include <cuda_fp16.h>

#include <array>
#include <cstdint>

// Tensor-core instructions. A word holds two halves. In a 16 x 16 left operand, a lane's four words are, for
// r = lane / 4 and c = 2 (lane % 4): (r, c), (r + 8, c), (r, c + 8), (r + 8, c + 8), each with the column after it.
// A 16 x 8 result is laid out like the first two of those; a 16 x 8 right operand is (c, r) and (c + 8, r).
namespace corral::cuda {

using FloatSums = std::array<float, 4>;

__host__ __device__ inline uint32_t as_word(__half2_raw halves) { return halves.x | uint32_t{halves.y} << 16U; }
__host__ __device__ inline uint32_t pack_halves(float low, float high) { return as_word(__floats2half2_rn(low, high)); }
__device__ inline __half2 as_halves(uint32_t word) { return *reinterpret_cast<const __half2*>(&word); }

/// With a 16 x 8 left operand.
__device__ inline void multiply_add(FloatSums& sum, uint2 left, uint32_t right) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
        : "r"(left.x), "r"(left.y), "r"(right));
}

__device__ inline void multiply_add(FloatSums& sum, uint4 left, uint32_t right_top, uint32_t right_bottom) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
        : "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "r"(right_top), "r"(right_bottom));
#else
    multiply_add(sum, {left.x, left.y}, right_top);
    multiply_add(sum, {left.z, left.w}, right_bottom);
#endif
}

__device__ inline void multiply_add(uint32_t (&sum)[2], uint4 left, uint32_t right_top, uint32_t right_bottom) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0,%1}, {%2,%3,%4,%5}, {%6,%7}, {%0,%1};"
#else
    asm("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0,%1}, {%4,%5}, {%7}, {%0,%1};"
        "mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0,%1}, {%2,%3}, {%6}, {%0,%1};"
#endif
        : "+r"(sum[0]), "+r"(sum[1])
        : "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "r"(right_top), "r"(right_bottom));
}

/// Four 8 x 8 blocks from shared memory. Each lane gives the address of one row: lanes 0 to 7 those of the first block.
template <bool transposed = false>
__device__ uint4 load_blocks(uint32_t row_address) {
    uint4 blocks;
    if constexpr (transposed)
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];"
                     : "=r"(blocks.x), "=r"(blocks.y), "=r"(blocks.z), "=r"(blocks.w)
                     : "r"(row_address)
                     : "memory");
    else
        asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
                     : "=r"(blocks.x), "=r"(blocks.y), "=r"(blocks.z), "=r"(blocks.w)
                     : "r"(row_address)
                     : "memory");
    return blocks;
}

/// Hopper's products, which four warps issue together. The right operand stays in shared memory, as 8 x 8 blocks.
namespace warpgroup {

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
inline constexpr bool compiled = true;
#else
inline constexpr bool compiled = false;
#endif

using Sums = uint32_t[8][2];  ///< each warp's 16 x 64

/// The strides lead to the next block along the sum, and to that of the next eight columns.
__device__ inline uint64_t describe(uint32_t address, uint32_t depth_stride, uint32_t column_stride) {
    return uint64_t{column_stride >> 4U} << 32U | (depth_stride >> 4U) << 16U | (address & 0x3ffffU) >> 4U;
}

__device__ inline void publish_shared_writes() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }
__device__ inline void begin() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

__device__ inline void multiply(Sums& s, uint4 left, uint64_t right, bool add) {
    asm volatile(
        "{ .reg .pred add; setp.ne.b32 add, %21, 0;"
        "wgmma.mma_async.sync.aligned.m64n64k16.f16.f16.f16 {%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15},"
        "{%16,%17,%18,%19}, %20, add, 1, 1, 0; }"
        : "+r"(s[0][0]), "+r"(s[0][1]), "+r"(s[1][0]), "+r"(s[1][1]), "+r"(s[2][0]), "+r"(s[2][1]), "+r"(s[3][0]),
          "+r"(s[3][1]), "+r"(s[4][0]), "+r"(s[4][1]), "+r"(s[5][0]), "+r"(s[5][1]), "+r"(s[6][0]), "+r"(s[6][1]),
          "+r"(s[7][0]), "+r"(s[7][1])
        : "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "l"(right), "r"(static_cast<int>(add)));
}

__device__ inline void finish(Sums& first, Sums& second) {
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
    // Keeps the compiler from reading the sums before the wait.
    for (int i = 0; i < 8; ++i)
        asm volatile("" : "+r"(first[i][0]), "+r"(first[i][1]), "+r"(second[i][0]), "+r"(second[i][1])::"memory");
}

}  // namespace warpgroup
}  // namespace corral::cuda
