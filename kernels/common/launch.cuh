// Launching one kernel over a batch of images of mixed sizes.
#pragma once

#include "pipeline/operation.h"

#include <cuda_runtime.h>
#include <pthread.h>

constexpr unsigned ALL_LANES = 0xFFFFFFFFU;
constexpr int WARP = 32;

// Which blocks of a one-dimensional grid belong to which image: a prefix sum of the images' tile counts. A kernel takes
// it as a `const __grid_constant__` parameter, so it needs no upload and is searched in the constant cache.
struct TileMap {
    static constexpr uint32_t GUIDES = 256;
    static_assert(IP_MAX_BATCH <= UINT8_MAX + 1);

    int count, guide_shift;
    uint32_t first[IP_MAX_BATCH + 1];
    // The image of block i << guide_shift. A binary search would be a third of a map kernel's instructions.
    uint8_t guides[GUIDES];

    __host__ __device__ uint32_t total() const {
        return first[count];
    }
};

struct Tile {
    int image;
    uint32_t index; // within the image
};

// `tiles_of(i)` is the number of blocks for image i, and may be 0.
template <typename TilesOf>
TileMap map_tiles(int count, TilesOf tiles_of) {
    TileMap map = {};
    map.count = count;
    for (int i = 0; i < count; i++)
        map.first[i + 1] = map.first[i] + static_cast<uint32_t>(tiles_of(i));
    while (map.total() >> map.guide_shift >= TileMap::GUIDES)
        map.guide_shift++;
    for (uint32_t guide = 0, image = 0; uint64_t{guide} << map.guide_shift < map.total(); guide++) {
        while (map.first[image + 1] <= guide << map.guide_shift)
            image++;
        map.guides[guide] = static_cast<uint8_t>(image);
    }
    return map;
}

// `block` must be below the total.
__device__ __forceinline__ Tile find_tile(const TileMap &map, uint32_t block) {
    int image = map.guides[block >> map.guide_shift];
    while (map.first[image + 1] <= block)
        image++;
    return {image, block - map.first[image]};
}

struct Grid {
    uint32_t blocks;
    dim3 threads;
    size_t shared_bytes = 0; // dynamic; with the static ones, up to 64 KiB works on every supported GPU
};

// A kernel must ask for more than 48 KiB in all. What it has asked for only grows, because other threads launch it at
// the same time.
inline void allow_shared_bytes(const void *kernel, size_t bytes) {
    constexpr size_t SURELY_ALLOWED = 32 << 10; // beside up to 16 KiB of static memory
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    auto falls_short = [&] {
        cudaFuncAttributes now;
        return cudaFuncGetAttributes(&now, kernel) == cudaSuccess &&
               static_cast<size_t>(now.maxDynamicSharedSizeBytes) < bytes;
    };
    if (bytes <= SURELY_ALLOWED || !falls_short())
        return;
    pthread_mutex_lock(&lock);
    if (falls_short())
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(bytes));
    pthread_mutex_unlock(&lock);
}

// Stands for the <<<>>> syntax, which the host compiler cannot read when it builds the kernels for the emulator.
template <typename... Parameters, typename... Arguments>
void enqueue(void (*kernel)(Parameters...), Grid grid, void *stream, const Arguments &...arguments) {
    // After a launch that failed, as when the GPU has no room for its code, the next would read what nobody wrote.
    if (grid.blocks == 0 || cudaPeekAtLastError() != cudaSuccess)
        return;
    allow_shared_bytes(reinterpret_cast<const void *>(kernel), grid.shared_bytes);
#ifdef __CUDACC__
    kernel<<<grid.blocks, grid.threads, grid.shared_bytes, static_cast<cudaStream_t>(stream)>>>(arguments...);
#else
    (void)stream;
    emulator::run_grid(kernel, grid.blocks, grid.threads, grid.shared_bytes, arguments...);
#endif
}

template <typename T>
__device__ __forceinline__ T *dynamic_shared() {
#ifdef __CUDACC__
    extern __shared__ uint4 dynamic_shared_memory[];
    return reinterpret_cast<T *>(dynamic_shared_memory);
#else
    return static_cast<T *>(emulator::dynamic_shared());
#endif
}

template <int Value>
struct Constant {
    static constexpr int value = Value;
};

// Calls `body(Constant<channels>())`, so that a launcher can name the kernel for that channel count.
template <typename Body>
void with_channels(int channels, Body body) {
    if (channels == 1)
        body(Constant<1>());
    else if (channels == 2)
        body(Constant<2>());
    else if (channels == 3)
        body(Constant<3>());
    else
        body(Constant<4>());
}
