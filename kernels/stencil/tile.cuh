// A block's part of the source in shared memory, with the surroundings that its window reaches and the border filled
// in. Code that reads it needs no case for an edge.
#pragma once

#include "common/launch.cuh"
#include "shared/stencil/window.h"

constexpr int CHUNK = 16; // bytes that a thread loads or stores at once
constexpr int TILE_CHUNKS = 16;
constexpr int TILE_BYTES = TILE_CHUNKS * CHUNK;
constexpr int TILE_WORDS = TILE_BYTES / 4;
constexpr int TILE_BANDS = 4;
constexpr int BAND_ROWS = 16;
constexpr int TILE_ROWS = TILE_BANDS * BAND_ROWS;
constexpr int TILE_THREADS = TILE_CHUNKS * TILE_BANDS;

__host__ __device__ inline uint32_t tiles_across(ip_shape shape) {
    return static_cast<uint32_t>(ip_row_bytes(shape) + TILE_BYTES - 1) / TILE_BYTES;
}

using TileKernel = void (*)(TileMap, const ip_task *);

inline void enqueue_tiles(TileKernel kernel, const ip_launch *launch) {
    TileMap map = map_tiles(launch->count, [&](int image) {
        ip_shape shape = launch->host_tasks[image].source.shape;
        return tiles_across(shape) * ip_divide_up(shape.height, TILE_ROWS);
    });
    enqueue(kernel, {map.total(), TILE_THREADS}, launch->stream, map, launch->tasks);
}

// Where a block works. Rows and bytes count from the tile's corner everywhere else.
struct TilePlace {
    ip_task task;
    int left, top;
    int bytes, rows; // of the tile that lie within the image

    __device__ __forceinline__ TilePlace(const TileMap &map, const ip_task *tasks) {
        Tile tile = find_tile(map, blockIdx.x);
        task = tasks[tile.image];
        uint32_t across = tiles_across(task.source.shape);
        left = static_cast<int>(tile.index % across) * TILE_BYTES;
        top = static_cast<int>(tile.index / across) * TILE_ROWS;
        bytes = ip_min(ip_row_bytes(task.source.shape) - left, TILE_BYTES);
        rows = ip_min(task.source.shape.height - top, TILE_ROWS);
    }

    __device__ __forceinline__ uint8_t *target(int row, int byte) const {
        return ip_row(&task.target, top + row) + left + byte;
    }
};

// Copies without passing through registers where the GPU can, so that a whole tile is in flight at once.
__device__ __forceinline__ void start_chunk_copy(uint8_t *shared, const uint8_t *global) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    auto address = static_cast<uint32_t>(__cvta_generic_to_shared(shared));
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(global) : "memory");
#else
    *reinterpret_cast<uint4 *>(shared) = *reinterpret_cast<const uint4 *>(global);
#endif
}

__device__ __forceinline__ void finish_chunk_copies() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    __syncthreads();
}

template <int MaxRadius>
struct SourceTile {
    // One pixel more than the radius, because a tile may begin within the last pixel, which the border reflects around.
    static constexpr int MARGIN_CHUNKS = ((MaxRadius + 1) * IP_MAX_CHANNELS + CHUNK - 1) / CHUNK;
    static constexpr int MARGIN = MARGIN_CHUNKS * CHUNK;
    static constexpr int PITCH = TILE_BYTES + 2 * MARGIN;

    uint4 chunks[(TILE_ROWS + 2 * MaxRadius) * PITCH / CHUNK];

    __device__ __forceinline__ uint8_t *at(int row, int byte) {
        return reinterpret_cast<uint8_t *>(chunks) + (row + MaxRadius) * PITCH + MARGIN + byte;
    }

    // Four bytes from any place.
    __device__ __forceinline__ uint32_t word_at(int row, int byte) {
        const auto *words = reinterpret_cast<const uint32_t *>(at(row, byte & ~3));
        return __funnelshift_r(words[0], words[1], 8 * (byte & 3));
    }

    // Every thread of the block must call it.
    __device__ __forceinline__ void load(const TilePlace &place, int channels, int radius, ip_border border) {
        int thread = static_cast<int>(threadIdx.x), side = thread % (2 * MARGIN_CHUNKS);
        int margin_byte = side * CHUNK - MARGIN + (side < MARGIN_CHUNKS ? 0 : TILE_BYTES);
        copy_column<TILE_CHUNKS>(place, thread % TILE_CHUNKS * CHUNK, radius, border);
        copy_column<2 * MARGIN_CHUNKS>(place, margin_byte, radius, border);
        finish_chunk_copies();

        int reach = radius * channels, row_end = ip_row_bytes(place.task.source.shape) - place.left;
        if (place.left > 0 && row_end >= TILE_BYTES + reach)
            return;
        if (place.left == 0)
            fill_border(place, -reach, 0, channels, radius, border);
        fill_border(place, row_end, place.bytes + reach, channels, radius, border);
        __syncthreads();
    }

  private:
    // The threads share `Columns` columns of chunks; this one helps with that at `byte`.
    template <int Columns>
    __device__ __forceinline__ void copy_column(const TilePlace &place, int byte, int radius, ip_border border) {
        constexpr int STEP = TILE_THREADS / Columns;
        const ip_image &source = place.task.source;
        if (place.left + byte < 0 || place.left + byte >= ip_row_bytes(source.shape))
            return;
        int row = static_cast<int>(threadIdx.x) / Columns - radius, end = place.rows + radius;
        const uint8_t *column = source.pixels + place.left + byte;
        if (place.top >= radius && place.top + end <= source.shape.height) {
            const uint8_t *from = column + (place.top + row) * source.stride;
            for (; row < end; row += STEP, from += STEP * source.stride)
                start_chunk_copy(at(row, byte), from);
            return;
        }
#pragma unroll 1
        for (; row < end; row += STEP) {
            int y = ip_border_index(place.top + row, source.shape.height, border);
            start_chunk_copy(at(row, byte), column + y * source.stride);
        }
    }

    __device__ __forceinline__ void fill_border(const TilePlace &place, int first, int end, int channels, int radius,
                                                ip_border border) {
        constexpr int COLUMNS = 4;
        int thread = static_cast<int>(threadIdx.x);
#pragma unroll 1
        for (int byte = first + thread % COLUMNS; byte < end; byte += COLUMNS) {
            int from = ip_border_sample(place.left + byte, place.task.source.shape.width, channels, border);
#pragma unroll 1
            for (int row = thread / COLUMNS - radius; row < place.rows + radius; row += TILE_THREADS / COLUMNS)
                *at(row, byte) = *at(row, from - place.left);
        }
    }
};
