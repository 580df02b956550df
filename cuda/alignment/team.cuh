#pragma once

#include <cstdint>

#include "core/image_view.h"
#include "cuda/check.h"
#include "cuda/warp.cuh"

namespace corral::cuda {

/// A warp, or a whole block, that does one job of a step; backend/alignment/kernels.h says what a team offers.
template <int Size>
struct Team {
    static constexpr int size = Size;
    static constexpr int warps = Size / warp_size;
    /// Single warps share a block, and with it the cache lines of neighbouring jobs.
    static constexpr int per_block = warps == 1 ? 4 : 1;

    __device__ static int lane() { return static_cast<int>(threadIdx.x); }

    /// A warp covers a patch and not a line, which keeps its reads together when the image is turned.
    template <typename Function>
    __device__ static void each_pixel(Shape shape, const Function& function) {
        constexpr int patch_width = 16;
        for (int y = lane() / patch_width; y < shape.height; y += Size / patch_width)
#pragma unroll 4
            for (int x = lane() % patch_width; x < shape.width; x += patch_width) function(x, y);
    }

    template <typename Locate, typename Fetch, typename Use>
    __device__ static void each_gathered(int count, const Locate& locate, const Fetch& fetch, const Use& use) {
#pragma unroll 2
        for (int i = lane(); i < count; i += Size) use(i, fetch(locate(i)));
    }

    template <typename... Values>
    __device__ static void sum(Values&... values) {
        ((values = reduce(values, [](auto a, auto b) { return a + b; })), ...);
    }

    __device__ static uint32_t max(uint32_t value) {
        return reduce(value, [](uint32_t a, uint32_t b) { return a < b ? b : a; });
    }

    __device__ static int enumerate(bool flag, int& counter) {
        const unsigned flags = __ballot_sync(whole_warp, flag);
        int place = counter + __popc(flags & ((1U << (lane() % warp_size)) - 1));
        each_warps_value(__popc(flags), [&](int warp, int count) {
            if (warp < lane() / warp_size) place += count;
            counter += count;
        });
        return flag ? place : -1;
    }

    __device__ static void barrier() { warps == 1 ? __syncwarp() : __syncthreads(); }

    template <typename T>
    __device__ static void shared_add(T& total, T value) {
        atomicAdd(&total, value);
    }
    __device__ static void shared_max(uint32_t& highest, uint32_t value) { atomicMax(&highest, value); }

private:
    /// Shows every thread each warp's value, in order.
    template <typename T, typename Visit>
    __device__ static void each_warps_value(T own, const Visit& visit) {
        if constexpr (warps == 1) {
            visit(0, own);
        } else {
            __shared__ T values[warps];
            if (lane() % warp_size == 0) values[lane() / warp_size] = own;
            __syncthreads();
            for (int warp = 0; warp < warps; ++warp) visit(warp, values[warp]);
            __syncthreads();
        }
    }

    template <typename T, typename Combine>
    __device__ static T reduce(T value, const Combine& combine) {
        T total{};
        each_warps_value(across_warp(value, combine),
                         [&](int warp, T part) { total = warp == 0 ? part : combine(total, part); });
        return total;
    }
};

template <typename Step, typename StepTeam = Team<Step::team_size>>
__global__ void __launch_bounds__(StepTeam::size* StepTeam::per_block) do_jobs(const __grid_constant__ Step step) {
    const size_t job = size_t{blockIdx.x} * StepTeam::per_block + threadIdx.y;
    if (job < step.jobs) step(job, StepTeam{});
}

template <typename Step>
void launch_step(const Step& step, cudaStream_t stream) {
    constexpr unsigned per_block = Team<Step::team_size>::per_block;
    if (step.jobs == 0) return;
    do_jobs<<<divide_rounding_up<size_t>(step.jobs, per_block), dim3(Step::team_size, per_block), 0, stream>>>(step);
    check_launch("starting an alignment step");
}

}  // namespace corral::cuda
