// The CUDA language for the host compiler, so that a machine without a GPU runs the shipped kernels. Each CUDA thread
// is a fiber, and blocks run one after another. It finds wrong results, overruns, misaligned vectors and barriers that
// not every thread reaches. It says nothing of speed, and little of races.
#pragma once

#include "cuda_runtime_api.h"

#include <cstdint>
#include <cstring>

#define __global__
#define __device__
#define __host__
#define __grid_constant__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __shared__ static thread_local

#define EMULATED_VECTORS(name, T)                                                                                      \
    struct alignas(2 * sizeof(T)) name##2 {                                                                            \
        T x, y;                                                                                                        \
    };                                                                                                                 \
    struct name##3 {                                                                                                   \
        T x, y, z;                                                                                                     \
    };                                                                                                                 \
    struct alignas(4 * sizeof(T)) name##4 {                                                                            \
        T x, y, z, w;                                                                                                  \
    };                                                                                                                 \
    inline name##2 make_##name##2(T x, T y) {                                                                          \
        return {x, y};                                                                                                 \
    }                                                                                                                  \
    inline name##4 make_##name##4(T x, T y, T z, T w) {                                                                \
        return {x, y, z, w};                                                                                           \
    }
EMULATED_VECTORS(uchar, uint8_t)
EMULATED_VECTORS(short, int16_t)
EMULATED_VECTORS(ushort, uint16_t)
EMULATED_VECTORS(int, int32_t)
EMULATED_VECTORS(uint, uint32_t)
EMULATED_VECTORS(float, float)

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned width = 1, unsigned height = 1, unsigned depth = 1) : x(width), y(height), z(depth) {}
};

extern __thread uint3 threadIdx, blockIdx, blockDim, gridDim;

namespace emulator {

struct Launch {
    const void *kernel;
    unsigned blocks;
    dim3 threads;
    size_t shared_bytes, parameter_bytes;
};

void launch(const Launch &launch, void (*body)(const void *), const void *closure);

template <typename... Parameters, typename... Arguments>
void run_grid(void (*kernel)(Parameters...), unsigned blocks, dim3 threads, size_t shared_bytes,
              const Arguments &...arguments) {
    size_t bytes = 0;
    ((bytes = (bytes + alignof(Parameters) - 1) / alignof(Parameters) * alignof(Parameters) + sizeof(Parameters)), ...);
    auto body = [&] { kernel(arguments...); };
    launch(
        {reinterpret_cast<const void *>(kernel), blocks, threads, shared_bytes, bytes},
        [](const void *closure) { (*static_cast<const decltype(body) *>(closure))(); }, &body);
}

void *dynamic_shared();
int lane();

struct Votes {
    int yes, all;
};

// Waits for every live thread of the block.
Votes meet_block(bool vote);

struct Exchange {
    const uint64_t *values; // by lane
    uint32_t lanes;         // those of the mask that have not left the kernel
};

// Waits for the lanes of `mask`, and shows what each brought.
Exchange meet_warp(uint32_t mask, uint64_t value);

} // namespace emulator

#include "collectives.h"
#include "intrinsics.h"
