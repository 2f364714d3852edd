// The rectangle of the source that a block multiplies at one time, and the two ways to reach it.
#pragma once

#include "common/packed.cuh"
#include "resize/resize.h"

constexpr int PASS_WARPS = 4, PASS_THREADS = PASS_WARPS * WARP;

// Of a window that is taken in chunks. Five blocks' chunks fit a multiprocessor of 228 KiB.
constexpr int CHUNK_STEPS = 6, CHUNK_TAPS = CHUNK_STEPS * IP_PANEL_STEP_TAPS;

// `left` and `right` are in bytes.
struct Window {
    int left, right, top, bottom;
};

// Straight from the image.
struct DirectView {
    const uint8_t *pixels;
    size_t pitch;

    __device__ __forceinline__ const uint8_t *at(uint32_t x, uint32_t y) const {
        return pixels + y * pitch + x;
    }
};

// From a copy in shared memory.
struct StagedView {
    uint8_t *buffer;
    uint32_t pitch, corner;

    __device__ __forceinline__ StagedView(uint8_t *memory, uint32_t row_pitch, Window window)
        : buffer(memory), pitch(row_pitch), corner(window.top * pitch + (window.left & -VECTOR)) {}

    __device__ __forceinline__ uint8_t *at(uint32_t x, uint32_t y) const {
        return buffer + (y * pitch + x - corner);
    }
};

// The least pitch that holds so many bytes from any offset, and is an odd multiple of `unit`.
__host__ __device__ constexpr size_t staged_pitch(size_t bytes, uint32_t unit) {
    return (bytes + VECTOR - 1 + unit - 1) / unit * unit | unit;
}

// A branch around each copy would cost more than the copy.
__device__ __forceinline__ void start_copy(uint8_t *shared, const uint8_t *global, bool wanted = true) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    auto address = static_cast<uint32_t>(__cvta_generic_to_shared(shared));
    asm volatile("{ .reg .pred wanted; setp.ne.u32 wanted, %2, 0; @wanted cp.async.cg.shared.global [%0], [%1], 16; }"
                 :
                 : "r"(address), "l"(global), "r"(static_cast<uint32_t>(wanted))
                 : "memory");
#else
    if (wanted)
        *reinterpret_cast<uint4 *>(shared) = __ldg(reinterpret_cast<const uint4 *>(global));
#endif
}

// All threads of the block call these. `Run` vectors a thread should cover a usual row.
template <int ThreadsARow, int Run>
__device__ __forceinline__ void start_staging(const ip_image &source, Window window, StagedView view) {
    constexpr int STRIDE = ThreadsARow * VECTOR;
    const DirectView image = {source.pixels, source.stride};
    int left = (window.left & -VECTOR) + threadIdx.x % ThreadsARow * VECTOR;
#pragma unroll 1
    for (int x = left; x < window.right; x += Run * STRIDE) {
#pragma unroll 1
        for (int y = window.top + threadIdx.x / ThreadsARow; y < window.bottom; y += PASS_THREADS / ThreadsARow) {
#pragma unroll
            for (int i = 0; i < Run; i++)
                start_copy(view.at(x, y) + i * STRIDE, image.at(x, y) + i * STRIDE, i * STRIDE < window.right - x);
        }
    }
}

__device__ __forceinline__ void start_staging(const void *global, uint32_t size, void *shared) {
    for (uint32_t at = threadIdx.x * VECTOR; at < size; at += PASS_THREADS * VECTOR)
        start_copy(static_cast<uint8_t *>(shared) + at, static_cast<const uint8_t *>(global) + at);
}

__device__ __forceinline__ void finish_staging() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    __syncthreads();
}
