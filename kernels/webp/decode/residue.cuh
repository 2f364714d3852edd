// From a macroblock's levels to what is added to its prediction. A lane takes a block.
#pragma once

#include "webp/decode/job.cuh"

namespace webp_decode {

struct Residue {
    int16_t samples[DC_BLOCK][BLOCK_AREA];
    int dc[LUMA_BLOCKS];
};

// libwebp's vector code works in 16 bits. It cannot overflow while a block's coefficients sum to no more than this,
// since each of the two passes enlarges one by at most 1.31. A picture gives half as much at most.
constexpr int LARGEST_SUM = 16384;

// Leaves the block zeroed for a later row.
__device__ __forceinline__ void dequantise(Block &stored, const uint16_t *steps, int *values) {
    Block block = stored;
    stored = {};
    int dc_step = steps[0], ac_step = steps[1];
#pragma unroll
    for (int i = 0; i < BLOCK_AREA; i++)
        values[0xFEB7ADC963258410 >> 4 * i & 15] = block.levels[i] * (i ? ac_step : dc_step);
}

// Down the columns, and then along the rows.
template <typename Pass>
__device__ __forceinline__ void transform(int *values, int rounding, Pass pass) {
#pragma unroll
    for (int i = 0; i < BLOCK_SIDE; i++)
        pass(values[i], values[i + 4], values[i + 8], values[i + 12]);
#pragma unroll
    for (int i = 0; i < BLOCK_AREA; i += BLOCK_SIDE)
        pass(values[i], values[i + 1], values[i + 2], values[i + 3]);
#pragma unroll
    for (int i = 0; i < BLOCK_AREA; i++)
        values[i] = (values[i] + rounding) >> 3;
}

__device__ __forceinline__ void inverse_hadamard(int *values) {
    transform(values, 3, [](int &a, int &b, int &c, int &d) {
        int outer_sum = a + d, inner_sum = b + c, inner_difference = b - c, outer_difference = a - d;
        a = outer_sum + inner_sum;
        b = outer_difference + inner_difference;
        c = outer_sum - inner_sum;
        d = outer_difference - inner_difference;
    });
}

__device__ __forceinline__ void inverse_dct(int *values) {
    transform(values, 4, [](int &a, int &b, int &c, int &d) {
        auto by_cosine = [](int value) { return value + (value * 20091 >> 16); };
        auto by_sine = [](int value) { return value * 35468 >> 16; };
        int sum = a + c, difference = a - c, outer = by_cosine(b) + by_sine(d), inner = by_sine(b) - by_cosine(d);
        a = sum + outer;
        b = difference + inner;
        c = difference - inner;
        d = sum - outer;
    });
}

// False for a lane whose block is too large. A barrier must follow.
__device__ __forceinline__ bool make_residue(const Job &job, Macroblock &macroblock, const Macroblock &copy,
                                             Block *blocks, Residue &residue) {
    int block = lane(), values[BLOCK_AREA] = {};
    int kind = block < LUMA_BLOCKS ? IP_VP8_LUMA : block < DC_BLOCK ? IP_VP8_CHROMA : IP_VP8_LUMA_DC;
    if (block < BLOCKS)
        dequantise(blocks[block], job.frame.segments[copy.segment].steps[kind], values);
    bool fits = true;
    if (block == DC_BLOCK && !copy.is_split) {
        for (int value : values)
            fits &= abs(value) <= INT16_MAX;
        inverse_hadamard(values);
        int any = 0;
#pragma unroll
        for (int i = 0; i < LUMA_BLOCKS; i++)
            any |= residue.dc[i] = values[i];
        if (any)
            macroblock.has_detail = true;
    }
    __syncwarp();
    if (block >= DC_BLOCK)
        return fits;
    if (block < LUMA_BLOCKS && !copy.is_split)
        values[0] = residue.dc[block];
    int sum = 0;
    for (int value : values)
        sum += abs(value);
    if (sum > LARGEST_SUM)
        return false;
    inverse_dct(values);
#pragma unroll
    for (int i = 0; i < BLOCK_AREA; i++)
        residue.samples[block][i] = static_cast<int16_t>(values[i]);
    return true;
}

} // namespace webp_decode
