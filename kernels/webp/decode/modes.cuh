// Reads how each macroblock of a row is predicted. It is the work of one thread.
#pragma once

#include "webp/decode/reader.cuh"

namespace webp_decode {

struct ModeMemory {
    Reader reader;
    ModeChances chances;
    uint16_t above[MOST_COLUMNS]; // the modes of each macroblock's lowest blocks
};

constexpr uint64_t IN_EVERY_BLOCK = 0x1111111111111111;

__device__ __forceinline__ Mode read_block_mode(Reader &reader, const uint8_t *chances) {
    if (!reader.lone_bit(chances[0]))
        return MEAN;
    if (!reader.bit(chances[1]))
        return GRADIENT;
    if (!reader.bit(chances[2]))
        return VERTICAL;
    if (!reader.bit(chances[3])) {
        if (!reader.lone_bit(chances[4]))
            return HORIZONTAL;
        return reader.bit(chances[5]) ? VERTICAL_RIGHT : DOWN_RIGHT;
    }
    if (!reader.lone_bit(chances[6]))
        return DOWN_LEFT;
    if (!reader.bit(chances[7]))
        return VERTICAL_LEFT;
    return reader.bit(chances[8]) ? HORIZONTAL_UP : HORIZONTAL_DOWN;
}

// `before` are those of the macroblock to the left.
__device__ __forceinline__ uint64_t read_block_modes(Reader &reader, const ModeChances &chances, uint32_t above,
                                                     uint64_t before) {
    uint64_t modes = 0;
    uint32_t left = 0;
#pragma unroll 1
    for (int block = 0; block < LUMA_BLOCKS; block++) {
        if (block % BLOCK_SIDE == 0)
            left = static_cast<uint32_t>(before >> 4 * (block + BLOCK_SIDE - 1)) & 15;
        left = read_block_mode(reader, chances.of[above & 15][left]);
        above = above >> 4 | left << 12;
        modes |= uint64_t{left} << 4 * block;
    }
    return modes;
}

__device__ __forceinline__ Mode read_luma_mode(Reader &reader) {
    if (reader.lone_bit(156))
        return reader.bit(128) ? GRADIENT : HORIZONTAL;
    return reader.bit(163) ? VERTICAL : MEAN;
}

__device__ __forceinline__ Mode read_chroma_mode(Reader &reader) {
    if (!reader.lone_bit(142))
        return MEAN;
    if (!reader.bit(114))
        return VERTICAL;
    return reader.bit(183) ? GRADIENT : HORIZONTAL;
}

// False when the partition has run out.
__device__ __forceinline__ bool read_modes(const Job &job, int row, ModeMemory &memory) {
    const ip_vp8_frame &frame = job.frame;
    Reader reader = memory.reader;
    Macroblock found = {}; // outside the picture, every mode is MEAN
    for (int column = 0; column < job.columns; column++) {
        reader.refill();
        if (frame.has_segment_map) {
            int half = reader.bit(frame.segment_chances[0]) ? 1 : 0;
            found.segment = static_cast<uint8_t>(2 * half + (reader.bit(frame.segment_chances[1 + half]) ? 1 : 0));
        }
        found.is_skipped = frame.has_skips && reader.bit(frame.skip_chance);
        found.is_split = !reader.bit(145);
        found.luma_modes = found.is_split
                               ? read_block_modes(reader, memory.chances, memory.above[column], found.luma_modes)
                               : read_luma_mode(reader) * IN_EVERY_BLOCK;
        found.chroma_mode = static_cast<uint8_t>(read_chroma_mode(reader));
        memory.above[column] = static_cast<uint16_t>(found.luma_modes >> 48);
        job.macroblocks_of(row)[column] = found;
    }
    memory.reader = reader;
    return !reader.has_run_out();
}

} // namespace webp_decode
