// How a thread takes up its block of a tile's coefficients.
#pragma once

#include "jpeg/encode/steps.cuh"

namespace jpeg_encode {

static_assert(ENTRIES == TILE_BLOCKS, "each thread also looks after one entry of each table");

// What the block at a place of its tile is.
struct Role {
    int table;
    int mcu, scan_order;       // within the tile
    int run_start, run_length; // the places of its component
};

IP_SHARED Role role_of(Sampling sampling, int place) {
    int luma = sampling.tile_luma(), mcus = sampling.tile_mcus();
    if (place < luma) {
        int mcu = place / sampling.luma();
        return {0, mcu, place + mcu * sampling.chroma, 0, luma};
    }
    int component = place - luma >= mcus, start = luma + component * mcus;
    return {1, place - start, (place - start) * sampling.mcu_blocks() + sampling.luma() + component, start, mcus};
}

__device__ __forceinline__ int dc_difference(const TileData *data, uint32_t tile, Role role, int place) {
    int before = 0;
    if (place > role.run_start)
        before = data[tile].dc[place - 1];
    else if (tile > 0)
        before = data[tile - 1].dc[place + role.run_length - 1];
    return data[tile].dc[place] - before;
}

// Into the thread's own column, and so its own bank. The later chunks of a photograph are mostly empty.
__device__ __forceinline__ void stage_coefficients(const TileData &data, const uint32_t *nonzero, uint32_t *column) {
    uint4 chunks[BLOCK_CHUNKS];
#pragma unroll
    for (int i = 0; i < BLOCK_CHUNKS; i++)
        chunks[i] = nonzero[i / 4] & 0xFF000000U >> i % 4 * 8 ? data.chunks[i][threadIdx.x] : make_uint4(0, 0, 0, 0);
#pragma unroll
    for (int i = 0; i < BLOCK_CHUNKS; i++) {
        column[(4 * i + 0) * TILE_BLOCKS] = chunks[i].x;
        column[(4 * i + 1) * TILE_BLOCKS] = chunks[i].y;
        column[(4 * i + 2) * TILE_BLOCKS] = chunks[i].z;
        column[(4 * i + 3) * TILE_BLOCKS] = chunks[i].w;
    }
}

} // namespace jpeg_encode
