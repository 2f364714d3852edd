// What the decoder's steps share. docs/jpeg.md explains them.
#pragma once

#include "common/launch.cuh"
#include "gpu/codecs.h"
#include "jpeg/decode/block.h"
#include "jpeg/decode/dc.h"
#include "jpeg/decode/walk.h"

namespace jpeg_decode {

constexpr uint32_t CHUNK_BYTES = 8192; // of the file, for one thread block that removes stuffed bytes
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

struct Plane {
    uint8_t *samples;
    uint32_t stride;
};

// One file. The host fills it in, and the steps add the last three members.
struct Job {
    ip_jpeg_frame frame;
    ip_mcu_order order;
    uint32_t piece_shift; // a whole piece has 2 to this power of bits
    uint32_t piece_room;  // the most that a file of this size can have
    uint32_t lead_bits;   // walked before a piece, to guess its entry
    uint32_t block_shift; // no block has fewer than 2 to this power of bits
    bool borrows_pairs;   // from an earlier file with the same codes
    bool slow_to_settle;  // blocks are so full that few have an end-of-block code to fall into step at
    const uint8_t *file;
    ip_image target;
    ip_gpu_outcome *outcome;

    ip_code_pair *pairs;
    uint2 *chunk_counts; // bytes kept, and restart markers
    uint32_t *words;     // the second is aligned to 16 bytes
    Piece *pieces;
    uint32_t *first_pieces; // of each interval
    uint64_t *block_sums;   // a number for each piece, and then their prefix sum
    uint64_t *dc_sums;      // likewise
    uint16_t *block_starts; // the low bits of their positions, with room for the most that each piece can have
    BlockMark *marks;
    Plane chroma[2];

    uint32_t end_marker;  // the offset of the first marker that is no restart
    uint32_t piece_count; // stays 0 unless the markers are in order
    bool marked;          // every block has its mark
};

struct Batch {
    const Job *jobs; // on the host
    Job *device_jobs;
    int count;
    void *stream;

    template <typename TilesOf>
    TileMap tiles(TilesOf tiles_of) const {
        return map_tiles(count, [&](int i) { return tiles_of(jobs[i]); });
    }
};

__host__ __device__ inline uint32_t first_chunk(const ip_jpeg_frame &frame) {
    return frame.scan_offset / CHUNK_BYTES;
}

inline uint32_t chunk_count(const ip_jpeg_frame &frame) {
    return static_cast<uint32_t>(ip_divide_up(frame.file_size, CHUNK_BYTES)) - first_chunk(frame);
}

__device__ __forceinline__ void reject(const Job &job) {
    job.outcome->decoder_rejected = 1;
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

// Makes the compiler keep an address in shared memory in a register. It would work it out again in each turn of a loop.
template <typename T>
__device__ __forceinline__ T *opaque(T *shared) {
#ifdef __CUDA_ARCH__
    auto address = static_cast<uint32_t>(__cvta_generic_to_shared(shared));
    return static_cast<T *>(__cvta_shared_to_generic(__shfl_sync(__activemask(), address, threadIdx.x)));
#else
    return shared;
#endif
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
