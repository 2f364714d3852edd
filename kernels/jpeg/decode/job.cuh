// What the steps for files of one scan share. docs/internals/jpeg.md explains them.
#pragma once

#include "jpeg/decode/dc.h"
#include "jpeg/decode/picture.cuh"
#include "jpeg/decode/span.cuh"
#include "jpeg/decode/walk.h"

namespace jpeg_decode {

constexpr uint32_t NO_MARKER = UINT32_MAX;

// The stream is cut at the start of each restart interval and at each multiple of the piece size; where both fall
// together, a piece is empty. A piece owns the blocks that start in it. One more after the last marks the stream's end.
struct alignas(16) Piece {
    uint32_t start; // in bits
    uint32_t interval;
    uint16_t entry, exit; // packed states
    uint32_t blocks;
};

// A state is packed relative to the cut before it, so a piece's exit can be compared with the next one's entry.
__device__ __forceinline__ uint16_t pack_state(ip_walk_state state, uint32_t cut) {
    return static_cast<uint16_t>((state.position - cut) << 9 | state.passed << 3 | state.phase);
}

__device__ __forceinline__ ip_walk_state unpack_state(uint32_t packed, uint32_t cut) {
    return {cut + (packed >> 9), packed >> 3 & 63, packed & 7};
}

struct alignas(8) BlockMark {
    uint32_t position;
    uint32_t dc; // above bit 16, the sum of the differences within the piece; below, the DC symbol's length
};

// One file. The host fills it in, and the steps add the last three members.
struct Job : Picture {
    ip_mcu_order order;
    uint32_t piece_shift; // a whole piece has 2 to this power of bits
    uint32_t piece_room;  // the most that a file of this size can have
    uint32_t lead_bits;   // walked before a piece, to guess its entry
    uint32_t block_shift; // no block has fewer than 2 to this power of bits
    bool borrows_pairs;   // from an earlier file with the same codes
    bool slow_to_settle;  // blocks are so full that few have an end-of-block code to fall into step at

    ip_code_pair *pairs;
    uint2 *chunk_counts; // bytes kept, and restart markers
    uint32_t *words;     // the second is aligned to 16 bytes
    Piece *pieces;
    uint32_t *first_pieces; // of each interval
    uint64_t *block_sums;   // a number for each piece, and then their prefix sum
    uint64_t *dc_sums;      // likewise
    uint16_t *block_starts; // the low bits of their positions, with room for the most that each piece can have
    BlockMark *marks;

    uint32_t end_marker;  // the offset of the first marker that is no restart
    uint32_t piece_count; // stays 0 unless the markers are in order
    bool marked;          // every block has its mark
};

using Batch = BatchOf<Job>;

__host__ __device__ inline uint32_t first_chunk(const ip_jpeg_frame &frame) {
    return frame.scan_offset / CHUNK_BYTES;
}

inline uint32_t chunk_count(const ip_jpeg_frame &frame) {
    return static_cast<uint32_t>(ip_divide_up(frame.file_size, CHUNK_BYTES)) - first_chunk(frame);
}

inline TileMap map_chunks(const Batch &batch) {
    return batch.tiles([](const Job &job) { return chunk_count(job.frame); });
}

// This thread's span of the job's chunk. The file's last byte can only be the end of a marker, so it is left out.
__device__ __forceinline__ Span read_span(const Job &job, uint32_t chunk) {
    return read_span(job.file, job.frame.scan_offset, job.frame.file_size - 1, first_chunk(job.frame) + chunk);
}

// The piece that holds this bit of this interval.
__device__ __forceinline__ uint32_t piece_at(const Job &job, uint32_t position, uint32_t interval) {
    return (position >> job.piece_shift) + interval + 1;
}

__device__ __forceinline__ uint16_t *block_starts_of(const Job &job, uint32_t piece_start) {
    return job.block_starts + (piece_start >> job.block_shift);
}

__device__ __forceinline__ uint32_t whole_position(const Piece &piece, uint16_t low_bits) {
    return piece.start + static_cast<uint16_t>(low_bits - piece.start);
}

// The sum over the pieces before this one in its interval.
__device__ __forceinline__ uint64_t sum_before(const Job &job, const uint64_t *sums, uint32_t piece,
                                               uint32_t interval) {
    return sums[piece] - (interval ? sums[job.first_pieces[interval]] : 0);
}

// The steps, in their order.
void build_tables(const Batch &batch);
void count_bytes(const Batch &batch);
void unstuff(const Batch &batch);
void synchronise(const Batch &batch);
void sum_block_counts(const Batch &batch);
void mark_blocks(const Batch &batch);
void sum_dc_differences(const Batch &batch);
void decode_chroma(const Batch &batch);
void decode_luma(const Batch &batch);

} // namespace jpeg_decode
