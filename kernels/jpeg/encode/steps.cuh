// What the steps of the JPEG encoder share.
//
// An image is cut into tiles of consecutive MCUs, and every step works on the same tiles. A tile keeps its blocks by
// component: the luma blocks in scan order, then Cb, then Cr. So the lanes of a warp hold blocks of like cost, and a
// block's DC predecessor is its neighbour.
#pragma once

#include "codec/jpeg/coding.h"
#include "common/launch.cuh"
#include "gpu/codecs.h"
#include "jpeg/encode/tables.cuh"

namespace jpeg_encode {

constexpr int TILE_BLOCKS = 192; // whole MCUs, and whole warps of luma and of chroma, in every sampling
constexpr int BLOCK_CHUNKS = 8;  // of eight 16-bit coefficients
constexpr int TILE_WORDS = TILE_BLOCKS * BLOCK_CHUNKS * 4;

struct Sampling {
    int across, down; // luma blocks in an MCU
    int chroma;       // 0 or 2 blocks in an MCU

    __host__ __device__ constexpr int luma() const {
        return across * down;
    }
    __host__ __device__ constexpr int mcu_blocks() const {
        return luma() + chroma;
    }
    __host__ __device__ constexpr int tables() const {
        return chroma ? 2 : 1;
    }
    __host__ __device__ constexpr int tile_mcus() const {
        return TILE_BLOCKS / mcu_blocks();
    }
    __host__ __device__ constexpr int tile_luma() const {
        return tile_mcus() * luma();
    }
};

struct TileData {
    // The bits replace the coefficients. A block of noise takes about 100 of its 128 bytes at quality 100.
    union {
        uint4 chunks[BLOCK_CHUNKS][TILE_BLOCKS]; // in zigzag order
        uint32_t bits[TILE_WORDS];               // the first in a word's highest place
    };
    uint2 nonzero[TILE_BLOCKS]; // AC coefficient k is bit 31 - k % 32, of x below 32 and else of y
    int16_t dc[TILE_BLOCKS];
};

struct TileSpan {
    uint64_t first_bit;  // in the image's stream, before stuffing
    uint64_t first_byte; // in the body
    uint32_t bits, bytes;
    uint32_t head; // the first 32 bits, filled up with ones
};

struct Picture {
    const uint8_t *pixels;
    size_t stride;
    int width, height;
    uint32_t mcus_across, mcus, tiles;
    TileData *data;
    TileSpan *spans;
    CodeTables *codes;    // the batch's standard ones, or its own
    SymbolCounts *counts; // for its own
    uint8_t *body;
    size_t room, scan_start; // in the body, behind the tables of its own
    ip_gpu_outcome *outcome;
};

// Pictures of one sampling.
struct Batch {
    const Picture *pictures; // on the device
    TileMap tiles;
    Sampling sampling;
    void *stream;
};

// Calls `body` with the luma blocks across and down an MCU and its chroma blocks, each as a Constant.
template <typename Body>
void with_sampling(Sampling sampling, Body body) {
    if (sampling.chroma == 0)
        body(Constant<1>(), Constant<1>(), Constant<0>());
    else if (sampling.across == 1 && sampling.down == 2)
        body(Constant<1>(), Constant<2>(), Constant<2>());
    else if (sampling.across == 1)
        body(Constant<1>(), Constant<1>(), Constant<2>());
    else if (sampling.down == 1)
        body(Constant<2>(), Constant<1>(), Constant<2>());
    else
        body(Constant<2>(), Constant<2>(), Constant<2>());
}

// The steps, in their order.
void transform(const Batch &batch, const ip_jpeg_coding &coding); // pixels to quantised coefficients
void count_symbols(const Batch &batch);                           // only for Huffman tables of a picture's own,
void fit_codes(const Batch &batch);                               // which this makes
void pack(const Batch &batch);                                    // coefficients to each tile's own bits
void place_bits(const Batch &batch);                              // the prefix sum of the tiles' bits
void count_bytes(const Batch &batch); // each tile's bytes, with those that stuffing will add
void place_bytes(const Batch &batch); // their prefix sum, and the body's size
void stuff(const Batch &batch);       // the body

} // namespace jpeg_encode
