// Decoding a round of a block's tokens, with every thread at once. A thread cannot know where the first token of its
// piece starts, so it guesses. A Huffman decoder soon falls into step from anywhere, so the piece's end is most likely
// right all the same. Each thread then starts again where the piece before it ended, until all agree.
#pragma once

#include "png/decode/tables.cuh"

namespace png::decode {

// A token is its offset in its piece's output << 16 | a distance, or LITERAL and a byte. A match ends at the next
// token.
static_assert((MOST_PIECE_WORDS * 32 / 2 + 1) * IP_INFLATE_LONGEST_MATCH <= UINT16_MAX);

// Beside the position at which a piece ends.
constexpr uint32_t ENDS_BLOCK = 1U << 30, INVALID = 1U << 31, STOPPED = ENDS_BLOCK | INVALID;

struct Piece {
    uint32_t end, tokens, bytes;
};

// Decodes the tokens that start before `limit`. Lengths and distances take a turn each, so the warp never diverges.
template <bool Keep>
__device__ __forceinline__ Piece decode_piece(const Shared &shared, uint32_t position, uint32_t limit,
                                              uint32_t *tokens) {
    const uint32_t *next_word = shared.input + position / 32 + 2;
    uint32_t low = next_word[-2], high = next_word[-1], ahead = *next_word;
    uint32_t count = 0, bytes = 0, match_length = 0;
    while (position < limit || match_length) {
        uint32_t bits = __funnelshift_r(low, high, position);
        uint32_t entry = shared.tables[(match_length ? TABLE_SIZE : 0) + bits % TABLE_SIZE];
        if (entry & IP_ENTRY_UNUSUAL) {
            if (entry & IP_ENTRY_LONG)
                entry = ip_inflate_find_entry(&shared.codes[match_length != 0], INDEX_BITS + 1, IP_INFLATE_LONGEST_CODE,
                                              bits);
            if (entry & IP_ENTRY_UNUSUAL) {
                position += (entry & IP_ENTRY_CONSUMED) + (entry & IP_ENTRY_END ? ENDS_BLOCK : INVALID);
                break;
            }
        }
        uint32_t after = position + (entry & IP_ENTRY_CONSUMED);
        if ((after ^ position) & 32) {
            low = high;
            high = ahead;
            ahead = *++next_word;
        }
        position = after;
        uint32_t value = Keep ? (entry >> 16) + __funnelshift_r(low_bits(bits, entry), 0, entry >> 8) : 1;
        bool complete = match_length || (entry & IP_ENTRY_LITERALS);
        if (Keep && complete) {
            tokens[count++ * INFLATE_THREADS] = bytes << 16 | value;
            bytes += max(match_length, 1U);
        }
        match_length = complete ? 0 : value;
    }
    return {position, count, bytes};
}

constexpr uint32_t NOTHING = UINT32_MAX;

// The first thread's `report` that is not NOTHING. A barrier must follow before the next call.
__device__ __forceinline__ uint32_t first_report(Shared &shared, uint32_t report) {
    auto first_in_warp = [](uint32_t value) {
        return __shfl_sync(ALL_LANES, value, (__ffs(__ballot_sync(ALL_LANES, value != NOTHING)) - 1) & (WARP - 1));
    };
    report = first_in_warp(report);
    if (threadIdx.x % WARP == 0)
        shared.warp_firsts[threadIdx.x / WARP] = report;
    __syncthreads();
    return first_in_warp(shared.warp_firsts[threadIdx.x % WARPS]);
}

// Leaves the tokens in `stream.tokens`, and each piece's count and start in the output in shared memory. Moves the
// stream's position, and returns the bits of STOPPED that hold.
__device__ __forceinline__ uint32_t decode_round(Shared &shared, Stream &stream, uint32_t piece_words) {
    __syncthreads();
    load_input(stream, shared.input, INFLATE_THREADS * piece_words + INPUT_SLACK_WORDS);
    __syncthreads();
    uint32_t origin = stream.position / 32 * 32, piece_bits = 32 * piece_words;
    uint32_t guess = stream.position % 32 + threadIdx.x * piece_bits, limit = guess + piece_bits;
    bool exists = origin + guess < stream.end;
    Piece piece = {INVALID, 0, 0};
    if (exists)
        piece = decode_piece<false>(shared, guess, limit, nullptr);

    // Settled when the first thread that has anything to report has stopped, and does not need another pass.
    uint32_t start = NOTHING, report = 0;
    for (;;) {
        shared.piece_marks[threadIdx.x] = piece.end;
        __syncthreads();
        uint32_t wanted = threadIdx.x ? shared.piece_marks[threadIdx.x - 1] : guess;
        wanted = wanted & STOPPED ? guess : wanted;
        bool again = exists && wanted != start, last = (piece.end & STOPPED) || threadIdx.x == INFLATE_THREADS - 1;
        report = first_report(shared, again ? 2 * threadIdx.x : last ? 2 * threadIdx.x + 1 : NOTHING);
        if (report % 2)
            break;
        if (--stream.patience < 0)
            return INVALID;
        if (again)
            piece = decode_piece<true>(shared, start = wanted, limit, stream.tokens + threadIdx.x);
    }
    uint32_t end = shared.piece_marks[report / 2];
    stream.position = origin + (end & ~STOPPED);
    bool counts = threadIdx.x <= report / 2;
    BlockSum<uint32_t> bytes = block_exclusive_sum<INFLATE_THREADS>(counts ? piece.bytes : 0);
    shared.piece_marks[threadIdx.x] = bytes.before;
    shared.piece_tokens[threadIdx.x] = static_cast<uint16_t>(counts ? piece.tokens : 0);
    if (threadIdx.x == 0)
        shared.piece_marks[INFLATE_THREADS] = bytes.total;
    __syncthreads();
    return end & STOPPED;
}

} // namespace png::decode
