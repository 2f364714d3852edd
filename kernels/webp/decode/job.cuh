// What the kernels of the lossy WebP decoder share. docs/internals/webp.md explains them.
#pragma once

#include "codec/webp/vp8.h"
#include "common/launch.cuh"
#include "gpu/codecs.h"

namespace webp_decode {

constexpr int MACROBLOCK_SIDE = 16, CHROMA_SIDE = 8, BLOCK_SIDE = 4, BLOCK_AREA = 16;
constexpr int MOST_COLUMNS = 1024; // of macroblocks

// A macroblock's blocks: those of luma, of each chroma plane, and the one of luma's DC.
constexpr int LUMA_BLOCKS = 16, CHROMA_BLOCKS = 4, DC_BLOCK = LUMA_BLOCKS + 2 * CHROMA_BLOCKS, BLOCKS = DC_BLOCK + 1;

// The first four also serve whole macroblocks.
enum Mode : uint32_t {
    MEAN,
    GRADIENT,
    VERTICAL,
    HORIZONTAL,
    DOWN_LEFT,
    DOWN_RIGHT,
    VERTICAL_RIGHT,
    VERTICAL_LEFT,
    HORIZONTAL_DOWN,
    HORIZONTAL_UP,
};

struct alignas(16) Macroblock {
    uint64_t luma_modes; // four bits for each block, row by row
    uint8_t chroma_mode, segment;
    bool is_split; // into blocks that are predicted one by one
    bool is_skipped;
    bool has_detail; // a token outside the block of DC, or a DC that is not zero
};

// In zigzag order, and not yet multiplied by their steps.
struct alignas(16) Block {
    int16_t levels[BLOCK_AREA];
};

struct Plane {
    uint8_t *samples;
    uint32_t stride;
};

// A row passes through this many steps, one row behind the other.
constexpr int STEPS = 4;

struct Job {
    ip_vp8_frame frame; // whose bits count from the start of the file
    const uint32_t *file;
    ip_image target;
    ip_gpu_outcome *outcome;
    int columns, rows; // of macroblocks

    Plane planes[3];
    uint8_t *unfiltered[3];  // each plane's last row of samples so far, from which the next is predicted
    Macroblock *macroblocks; // a row for each step
    Block *blocks;           // two rows, which take turns

    __device__ __forceinline__ Macroblock *macroblocks_of(int row) const {
        return macroblocks + static_cast<size_t>(row % STEPS * columns);
    }

    __device__ __forceinline__ Block *blocks_of(int row) const {
        return blocks + static_cast<size_t>(row % 2 * columns * BLOCKS);
    }
};

struct ModeChances {
    uint8_t of[IP_VP8_SMALL_MODES][IP_VP8_SMALL_MODES][IP_VP8_SMALL_MODES - 1];
};

__device__ __forceinline__ int lane() {
    return static_cast<int>(threadIdx.x % WARP);
}

__host__ __device__ inline int side_of(int plane) {
    return plane ? CHROMA_SIDE : MACROBLOCK_SIDE;
}

// A warp has a lane for each row, or each column, of a macroblock's three planes.
struct LaneLine {
    int plane, side, index;
};

__device__ __forceinline__ LaneLine line_of_lane() {
    int plane = max(lane() / CHROMA_SIDE - 1, 0);
    return {plane, side_of(plane), lane() & (side_of(plane) - 1)};
}

__device__ __forceinline__ int clip_byte(int value) {
    return ip_clamp(value, 0, UINT8_MAX);
}

// In their order. `staged` is the host's copy.
void enqueue_planes(const Job *jobs, int count, void *stream);
void enqueue_colors(const Job *jobs, const Job *staged, int count, void *stream);

} // namespace webp_decode
