// The inflater's shared memory and state. All threads of the block call the functions of these headers together.
#pragma once

#include "png/decode/batch.cuh"

namespace png::decode {

constexpr int WARPS = INFLATE_THREADS / WARP;
constexpr int INDEX_BITS = 11, TABLE_SIZE = 1 << INDEX_BITS;

// A block's lengths take seven bits each at most. A walk that leaves those bits stays at their end.
constexpr int HEADER_LENGTHS = IP_INFLATE_SYMBOLS + IP_INFLATE_DISTANCES;
constexpr int HEADER_BITS = HEADER_LENGTHS * IP_INFLATE_LENGTH_BITS;
constexpr int HEADER_WORDS = HEADER_BITS / 32 + 8;

// A token may end 48 bits after its piece, and the reader loads ahead.
constexpr int INPUT_SLACK_WORDS = 8;

// Output is made a tile at a time. The margin holds the start of a match that reaches into the tile.
constexpr int TILE_BYTES = 16384, TILE_MARGIN = 288;
static_assert(TILE_MARGIN >= IP_INFLATE_LONGEST_MATCH && TILE_MARGIN % WARP == 0);

struct HeaderSpace {
    uint32_t input[HEADER_WORDS];
    uint16_t jumps[2][HEADER_BITS + 1];
    uint8_t length_lengths[WARP], stated[HEADER_LENGTHS], lengths[HEADER_LENGTHS];
    uint32_t end;
};

struct Shared {
    union alignas(16) {
        HeaderSpace header;
        uint32_t input[INFLATE_THREADS * MOST_PIECE_WORDS + INPUT_SLACK_WORDS];
        uint16_t tile[TILE_MARGIN + TILE_BYTES];
    };
    uint32_t tables[2 * TABLE_SIZE]; // symbols, then distances
    ip_canonical_code codes[2];
    uint32_t piece_marks[INFLATE_THREADS + 1]; // where each piece ends in the input; later, starts in the output
    uint16_t piece_tokens[INFLATE_THREADS];
    uint32_t warp_firsts[WARPS];
};
static_assert(sizeof(Shared) <= 63 << 10);

// The same in every thread.
struct Stream {
    const uint32_t *packed;
    uint32_t position, end; // in bits; the Adler-32 follows the end
    uint8_t *output;
    uint32_t written, size, window;
    uint32_t *tokens;
    int patience; // passes left; a code that does not fall into step makes the work serial, which the CPU does better
};

// Copies words from the one that holds the position on. The caller's barriers stand around it.
__device__ __forceinline__ void load_input(const Stream &stream, uint32_t *input, uint32_t words) {
    uint32_t first = stream.position / 32;
#pragma unroll 5
    for (uint32_t i = threadIdx.x; i < words; i += INFLATE_THREADS)
        input[i] = first + i <= stream.end / 32 ? __ldg(stream.packed + first + i) : 0;
}

__device__ __forceinline__ uint32_t peek(const uint32_t *input, uint32_t position) {
    return __funnelshift_r(input[position / 32], input[position / 32 + 1], position);
}

__device__ __forceinline__ uint32_t low_bits(uint32_t bits, uint32_t count) {
    return bits & ~__funnelshift_l(0, 0xFFFFFFFF, count);
}

} // namespace png::decode
