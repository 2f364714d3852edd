// Reads the coefficients of a row of macroblocks. It is the work of one thread, and a file takes as long as this does.
#pragma once

#include "webp/decode/reader.cuh"

namespace webp_decode {

// The chances of a token's first three nodes, a byte each, for each context. One load fetches them a token ahead.
using Opening = uint4;

struct TokenMemory {
    Reader readers[IP_VP8_MOST_PARTITIONS];
    Opening openings[IP_VP8_BLOCK_KINDS][BLOCK_AREA + 1];
    uint16_t above[MOST_COLUMNS]; // see read_macroblock
};

__device__ __forceinline__ int band_of(int place) {
    return static_cast<int>(0x7666666665463210 >> 4 * place) & 15;
}

__device__ __forceinline__ Opening opening_of(const ip_vp8_frame &frame, int kind, int place) {
    auto packed = [&](int context) {
        const uint8_t *chances = frame.token_chances.of[kind][band_of(min(place, BLOCK_AREA - 1))][context];
        return static_cast<uint32_t>(chances[0] | chances[1] << 8 | chances[2] << 16);
    };
    return {packed(0), packed(1), packed(2), 0};
}

// From 5 on, a level is the least of its class, and further bits. Each class's chances end with a 0.
__device__ const uint8_t FURTHER_CHANCES[6][12] = {{159},
                                                   {165, 145},
                                                   {173, 148, 140},
                                                   {176, 155, 140, 135},
                                                   {180, 157, 141, 134, 130},
                                                   {254, 254, 243, 230, 196, 177, 153, 140, 133, 130, 129}};

// One of 2 or more. A refill must follow.
__device__ __forceinline__ int read_large_level(Reader &reader, const uint8_t *chances) {
    if (!reader.lone_bit(chances[3]))
        return !reader.bit(chances[4]) ? 2 : reader.bit(chances[5]) ? 4 : 3;
    int size_class;
    if (!reader.bit(chances[6])) {
        size_class = reader.bit(chances[7]) ? 1 : 0;
    } else {
        int pair = reader.bit(chances[8]) ? 1 : 0;
        size_class = 2 + 2 * pair + (reader.bit(chances[9 + pair]) ? 1 : 0);
    }
    int further = 0;
#pragma unroll 1
    for (const uint8_t *chance = FURTHER_CHANCES[size_class]; *chance; chance++)
        further = 2 * further + (reader.lone_bit(*chance) ? 1 : 0);
    return 3 + (2 << size_class) + further;
}

// `context` is the number of its neighbours above and to the left that have tokens. Returns whether it has any.
__device__ __forceinline__ bool read_block(Reader &reader, const ip_vp8_frame &frame, const TokenMemory &memory,
                                           int kind, uint32_t context, Block &block) {
    int place = kind == IP_VP8_LUMA_WITHOUT_DC ? 1 : 0;
    const Opening *openings = memory.openings[kind];
    uint32_t chances = reinterpret_cast<const uint32_t *>(openings + place)[context];
    if (!reader.lone_bit(chances & 255))
        return false;
    for (;;) {
        Opening next = openings[place + 1];
        if (!reader.lone_bit(chances >> 8 & 255)) { // the end cannot follow a zero
            chances = next.x;
            context = 0;
            if (++place == BLOCK_AREA)
                return true;
            continue;
        }
        int level = 1;
        if (reader.bit(chances >> 16)) {
            level = read_large_level(reader, frame.token_chances.of[kind][band_of(place)][context]);
            chances = next.z;
            context = 2;
            reader.refill();
        } else {
            chances = next.y;
            context = 1;
        }
        block.levels[place] = static_cast<int16_t>(reader.sign() ? -level : level);
        if (++place == BLOCK_AREA || !reader.bit(chances & 255))
            return true;
    }
}

// `above` and `left` say which neighbours have tokens. They have a bit for each of the four columns or rows of luma,
// the two of each chroma plane, and the block of DC. Returns whether a block other than that has tokens.
__device__ __forceinline__ bool read_macroblock(Reader &reader, const ip_vp8_frame &frame, const TokenMemory &memory,
                                                bool is_split, uint32_t &above, uint32_t &left, Block *blocks) {
    bool has_tokens = false;
#pragma unroll 1
    for (int turn = is_split ? 0 : -1; turn < DC_BLOCK; turn++) {
        bool is_dc = turn < 0, is_luma = turn < LUMA_BLOCKS;
        int luma_kind = is_split ? IP_VP8_LUMA : IP_VP8_LUMA_WITHOUT_DC;
        int kind = is_dc ? IP_VP8_LUMA_DC : is_luma ? luma_kind : IP_VP8_CHROMA;
        int column = is_dc ? 8 : is_luma ? turn & 3 : 4 + (turn >> 1 & 2) + (turn & 1);
        int row = is_dc ? 8 : is_luma ? turn >> 2 : 4 + (turn >> 1 & 3);
        uint32_t context = (above >> column & 1) + (left >> row & 1);
        uint32_t found = read_block(reader, frame, memory, kind, context, blocks[is_dc ? DC_BLOCK : turn]) ? 1 : 0;
        above = (above & ~(1U << column)) | found << column;
        left = (left & ~(1U << row)) | found << row;
        has_tokens |= found && !is_dc;
    }
    return has_tokens;
}

// Into blocks that are zeroed. False when the partition has run out.
__device__ __forceinline__ bool read_tokens(const Job &job, int row, TokenMemory &memory) {
    constexpr uint32_t DC_NEIGHBOUR = 1 << 8;
    Reader &kept = memory.readers[row & (job.frame.partition_count - 1)], reader = kept;
    Macroblock *macroblocks = job.macroblocks_of(row), next = macroblocks[0];
    Block *blocks = job.blocks_of(row);
    uint32_t left = 0;
    for (int column = 0, columns = job.columns; column < columns; column++, blocks += BLOCKS) {
        Macroblock macroblock = next;
        next = macroblocks[min(column + 1, columns - 1)];
        uint32_t above = memory.above[column];
        if (macroblock.is_skipped) {
            above &= macroblock.is_split ? DC_NEIGHBOUR : 0;
            left &= macroblock.is_split ? DC_NEIGHBOUR : 0;
        } else if (read_macroblock(reader, job.frame, memory, macroblock.is_split, above, left, blocks)) {
            macroblocks[column].has_detail = true;
        }
        memory.above[column] = static_cast<uint16_t>(above);
    }
    kept = reader;
    return !reader.has_run_out();
}

} // namespace webp_decode
