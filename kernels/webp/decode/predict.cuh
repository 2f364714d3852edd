// Makes the samples of a row of macroblocks, each from its neighbours and its residue. It is the work of one warp.
#pragma once

#include "webp/decode/residue.cuh"

namespace webp_decode {

// One plane of a macroblock. It has the row above it, which goes on for four more samples, and the column to its left.
struct Patch {
    static constexpr int MARGIN = 4, STRIDE = MACROBLOCK_SIDE + 2 * MARGIN;
    alignas(uint32_t) uint8_t samples[(MACROBLOCK_SIDE + 1) * STRIDE];

    __device__ __forceinline__ uint8_t &at(int x, int y) {
        return samples[(y + 1) * STRIDE + MARGIN + x];
    }

    __device__ __forceinline__ uint32_t &four_at(int x, int y) {
        return reinterpret_cast<uint32_t &>(at(x, y));
    }
};

struct PredictionMemory {
    Patch patches[3];
    Residue residue;
};

struct Place {
    int column, row;
};

// What stands for the samples outside the picture.
constexpr uint32_t ABOVE_THE_TOP = 127, BEFORE_THE_LEFT = 129;

// The patches still hold the macroblock to the left.
__device__ __forceinline__ void set_borders(const Job &job, Place place, Patch *patches) {
    auto [plane, side, index] = line_of_lane();
    Patch &patch = patches[plane];
    patch.at(-1, index) = place.column ? patch.at(side - 1, index) : BEFORE_THE_LEFT;
    if (index == 0)
        patch.at(-1, -1) = place.row == 0 ? ABOVE_THE_TOP : place.column ? patch.at(side - 1, -1) : BEFORE_THE_LEFT;
    __syncwarp();
    const uint8_t *above = job.unfiltered[plane] + static_cast<size_t>(place.column * side);
    patch.at(index, -1) = place.row ? above[index] : ABOVE_THE_TOP;
    // All blocks on the right take the samples beyond the corner from above the macroblock.
    if (plane == 0) {
        int x = place.column + 1 < job.columns ? MACROBLOCK_SIDE + index % BLOCK_SIDE : MACROBLOCK_SIDE - 1;
        patch.at(MACROBLOCK_SIDE + index % BLOCK_SIDE, index / BLOCK_SIDE * BLOCK_SIDE - 1) =
            place.row ? above[x] : ABOVE_THE_TOP;
    }
}

template <int Side>
__device__ __forceinline__ int mean_of_borders(Patch &patch, Place place) {
    int above = 0, left = 0;
#pragma unroll
    for (int i = 0; i < Side; i++) {
        above += patch.at(i, -1);
        left += patch.at(-1, i);
    }
    int sum = (place.row ? above : left) + (place.column ? left : above);
    return place.row || place.column ? (sum + Side) / (2 * Side) : 128;
}

// A lane makes runs of four samples. `first` counts those, and the blocks are the plane's.
template <int Side>
__device__ __forceinline__ void predict_whole(Patch &patch, Place place, uint32_t mode, int first,
                                              const int16_t (*blocks)[BLOCK_AREA]) {
    constexpr int ACROSS = Side / BLOCK_SIDE;
    int mean = mode == MEAN ? mean_of_borders<Side>(patch, place) : 0, corner = patch.at(-1, -1);
    for (int run = first; run < ACROSS * Side; run += WARP) {
        int x = run % ACROSS * BLOCK_SIDE, y = run / ACROSS, left = patch.at(-1, y);
        const int16_t *residue = &blocks[y / BLOCK_SIDE * ACROSS + run % ACROSS][y % BLOCK_SIDE * BLOCK_SIDE];
        uint32_t four = 0;
#pragma unroll
        for (int i = 0; i < BLOCK_SIDE; i++) {
            int above = patch.at(x + i, -1);
            int predicted = mode == MEAN       ? mean
                            : mode == GRADIENT ? clip_byte(above + left - corner)
                            : mode == VERTICAL ? above
                                               : left;
            four |= static_cast<uint32_t>(clip_byte(predicted + residue[i])) << 8 * i;
        }
        patch.four_at(x, y) = four;
    }
}

// A block's edge runs up its left side and on along its top, with the corner as sample 4. For each mode from VERTICAL
// on, this says at how many half samples along the edge each sample of the block lies.
__device__ const int8_t HALF_STEPS[IP_VP8_SMALL_MODES - VERTICAL][BLOCK_AREA] = {
    {10, 12, 14, 16, 10, 12, 14, 16, 10, 12, 14, 16, 10, 12, 14, 16},
    {6, 6, 6, 6, 4, 4, 4, 4, 2, 2, 2, 2, 0, 0, 0, 0},
    {12, 14, 16, 18, 14, 16, 18, 20, 16, 18, 20, 22, 18, 20, 22, 24},
    {8, 10, 12, 14, 6, 8, 10, 12, 4, 6, 8, 10, 2, 4, 6, 8},
    {9, 11, 13, 15, 8, 10, 12, 14, 6, 9, 11, 13, 4, 8, 10, 12},
    {11, 13, 15, 17, 12, 14, 16, 18, 13, 15, 17, 20, 14, 16, 18, 22},
    {7, 8, 10, 12, 5, 6, 7, 8, 3, 4, 5, 6, 1, 2, 3, 4},
    {5, 4, 3, 2, 3, 2, 1, 0, 1, 0, -1, -1, -1, -1, -1, -1},
};

// Of the block whose corner is at `left` and `top`.
__device__ __forceinline__ int predict_sample(Patch &patch, int left, int top, uint32_t mode, int sample) {
    constexpr int CORNER = 4, LAST = 12;
    auto edge = [&](int index) -> int {
        index = ip_clamp(index, 0, LAST);
        return patch.at(left - 1 + max(index - CORNER, 0), top - 1 + max(CORNER - index, 0));
    };
    if (mode == GRADIENT)
        return clip_byte(edge(CORNER + 1 + sample % BLOCK_SIDE) + edge(CORNER - 1 - sample / BLOCK_SIDE) -
                         edge(CORNER));
    int sum = 0;
    if (mode == MEAN) {
#pragma unroll
        for (int i = 1; i <= BLOCK_SIDE; i++)
            sum += edge(CORNER - i) + edge(CORNER + i);
        return (sum + 4) >> 3;
    }
    int half_steps = HALF_STEPS[mode - VERTICAL][sample];
#pragma unroll
    for (int i = -1; i <= 2; i++)
        sum += edge((half_steps + i) >> 1);
    return (sum + 2) >> 2;
}

// A block needs the one above and to its right, so two can be made at once, by half a warp each.
__device__ __forceinline__ void predict_blocks(Patch &patch, uint64_t modes, const Residue &residue) {
    constexpr int DIAGONALS = 10;
    int sample = lane() % BLOCK_AREA;
#pragma unroll 1
    for (int diagonal = 0; diagonal < DIAGONALS; diagonal++) {
        int y = diagonal / 2 - lane() / BLOCK_AREA, x = diagonal - 2 * y, block = y * BLOCK_SIDE + x;
        if (y >= 0 && y < BLOCK_SIDE) {
            int left = x * BLOCK_SIDE, top = y * BLOCK_SIDE;
            int predicted = predict_sample(patch, left, top, static_cast<uint32_t>(modes >> 4 * block) & 15, sample);
            patch.at(left + sample % BLOCK_SIDE, top + sample / BLOCK_SIDE) =
                static_cast<uint8_t>(clip_byte(predicted + residue.samples[block][sample]));
        }
        __syncwarp();
    }
}

template <int Side>
__device__ __forceinline__ void store_patch(const Job &job, Place place, int plane, Patch &patch, int first) {
    constexpr int ACROSS = Side / BLOCK_SIDE;
    Plane target = job.planes[plane];
    for (int run = first; run < ACROSS * Side; run += WARP) {
        int x = run % ACROSS * BLOCK_SIDE, y = run / ACROSS, column = place.column * Side + x;
        uint32_t four = patch.four_at(x, y);
        *reinterpret_cast<uint32_t *>(target.samples + size_t{target.stride} * (place.row * Side + y) + column) = four;
        if (y == Side - 1)
            *reinterpret_cast<uint32_t *>(job.unfiltered[plane] + column) = four;
    }
}

// False for a lane that has met a block that is too large.
__device__ __forceinline__ bool reconstruct(const Job &job, int row, PredictionMemory &memory) {
    int chroma = 1 + lane() / (WARP / 2), in_half = lane() % (WARP / 2);
    Patch *patches = memory.patches;
    Macroblock *macroblocks = job.macroblocks_of(row);
    Block *blocks = job.blocks_of(row);
    bool regular = true;
    for (Place place = {0, row}; place.column < job.columns; place.column++, blocks += BLOCKS) {
        Macroblock macroblock = macroblocks[place.column];
        set_borders(job, place, patches);
        regular &= make_residue(job, macroblocks[place.column], macroblock, blocks, memory.residue);
        __syncwarp();
        predict_whole<CHROMA_SIDE>(patches[chroma], place, macroblock.chroma_mode, in_half,
                                   &memory.residue.samples[LUMA_BLOCKS + (chroma - 1) * CHROMA_BLOCKS]);
        if (macroblock.is_split)
            predict_blocks(patches[0], macroblock.luma_modes, memory.residue);
        else
            predict_whole<MACROBLOCK_SIDE>(patches[0], place, macroblock.luma_modes & 15, lane(),
                                           memory.residue.samples);
        __syncwarp();
        store_patch<MACROBLOCK_SIDE>(job, place, 0, patches[0], lane());
        store_patch<CHROMA_SIDE>(job, place, chroma, patches[chroma], in_half);
    }
    return regular;
}

} // namespace webp_decode
