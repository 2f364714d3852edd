// Prefix sums within a warp and within a one-dimensional block.
#pragma once

#include "common/launch.cuh"

template <typename T>
__device__ __forceinline__ T warp_inclusive_sum(T value) {
    int lane = static_cast<int>(threadIdx.x % WARP);
#pragma unroll
    for (int distance = 1; distance < WARP; distance *= 2) {
        T below = __shfl_up_sync(ALL_LANES, value, distance);
        if (lane >= distance)
            value += below;
    }
    return value;
}

template <typename T>
__device__ __forceinline__ T warp_sum(T value) {
#pragma unroll
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    return value;
}

template <typename T>
struct BlockSum {
    T before; // of the threads before this one
    T total;
};

// Every thread of the block must call it. It is a barrier, and may be called again at once.
template <int Threads, typename T>
__device__ __forceinline__ BlockSum<T> block_exclusive_sum(T value) {
    constexpr int WARPS = Threads / WARP;
    __shared__ T warp_totals[WARPS];
    int warp = static_cast<int>(threadIdx.x / WARP);
    T inclusive = warp_inclusive_sum(value);
    if (threadIdx.x % WARP == WARP - 1)
        warp_totals[warp] = inclusive;
    __syncthreads();
    BlockSum<T> sum = {inclusive - value, 0};
#pragma unroll
    for (int other = 0; other < WARPS; other++) {
        T total = warp_totals[other];
        sum.before += other < warp ? total : 0;
        sum.total += total;
    }
    __syncthreads();
    return sum;
}
