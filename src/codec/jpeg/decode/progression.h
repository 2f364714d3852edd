// The scans of a progressive file, which are read side by side, a row of MCUs at a time. So the coefficients of the
// whole picture are never held, and those of a row stay in cache.
#pragma once

#include "codec/jpeg/decode/scan.h"
#include "codec/jpeg/decode/symbols.h"
#include "core/arena.h"

// In zigzag order, before dequantising.
typedef struct ip_jpeg_block {
    _Alignas(IP_ALIGNMENT) int16_t values[IP_JPEG_BLOCK_AREA];
} ip_jpeg_block;

typedef struct ip_jpeg_scan_reader {
    ip_jpeg_scan_header header;
    const ip_jpeg_symbols *symbols[IP_JPEG_MAX_COMPONENTS];
    uint32_t mcus_to_restart;
    uint32_t run; // the blocks still to come that the last end of block covers
    int32_t dc[IP_JPEG_MAX_COMPONENTS];
    size_t position; // in the data's bytes, in bits
    ip_jpeg_scan data;
} ip_jpeg_scan_reader;

typedef struct ip_jpeg_progression {
    ip_jpeg_scan_reader *scans;
    int scan_count;
    ip_jpeg_block *blocks[IP_JPEG_MAX_COMPONENTS]; // row by row; each component's follow those of the one before
    uint64_t *masks;                               // one for each block of the longest row
} ip_jpeg_progression;

// NULL when the scans are sequential, or memory runs out.
ip_jpeg_progression *ip_jpeg_progression_start(ip_bytes file, const ip_jpeg_frame *frame, const ip_jpeg_script *script,
                                               ip_arena *arena);

// Whether each scan held all the bits that were read, and nothing irregular after them.
bool ip_jpeg_progression_ends_well(const ip_jpeg_progression *progression);

// The block in this row and column of a component's part of the row of MCUs.
static inline ip_jpeg_block *ip_jpeg_block_at(const ip_jpeg_progression *progression, const ip_jpeg_frame *frame,
                                              int component, size_t row, size_t column) {
    size_t across = (size_t)frame->mcus_across * (size_t)frame->components[component].across;
    return progression->blocks[component] + row * across + column;
}

// Fills the blocks. False when the data is irregular.
bool ip_jpeg_read_scans_v3(ip_jpeg_progression *progression, const ip_jpeg_frame *frame, uint32_t mcu_row);
bool ip_jpeg_read_scans_v4(ip_jpeg_progression *progression, const ip_jpeg_frame *frame, uint32_t mcu_row);
