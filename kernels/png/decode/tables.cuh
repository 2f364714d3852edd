// From a deflate block's header to its decoding tables, with no serial step.
#pragma once

#include "common/scan.cuh"
#include "png/decode/workspace.cuh"

namespace png::decode {

// Here a literal's entry is that of a value without extra bits, and the value has these bits set.
constexpr uint32_t LITERAL = 0xFF00;

// Warp n ranks the codes of n + 1 bits. The one after the last of them sees all codes, and alone may return false.
__device__ __forceinline__ bool sort_symbols(ip_alphabet alphabet, const uint8_t *lengths, int count,
                                             ip_canonical_code &code) {
    int lane = static_cast<int>(threadIdx.x % WARP), length = static_cast<int>(threadIdx.x / WARP) + 1;
    if (length > IP_INFLATE_LONGEST_CODE + 1)
        return true;
    uint32_t rank = 0, first_code = 0;
    for (int symbol = lane; symbol < count; symbol += WARP) {
        bool shorter = lengths[symbol] && lengths[symbol] < length;
        rank += shorter;
        first_code += shorter ? 1U << (length - lengths[symbol]) : 0;
    }
    rank = warp_sum(rank);
    first_code = warp_sum(first_code);
    if (lane == 0)
        code.first_rank[length] = static_cast<uint16_t>(rank);
    if (length > IP_INFLATE_LONGEST_CODE)
        return ip_inflate_code_is_valid(alphabet, static_cast<int>(rank), first_code / 2);
    if (lane == 0)
        code.first_code[length] = static_cast<uint16_t>(first_code);
    for (int symbol = lane; symbol - lane < count; symbol += WARP) {
        bool matches = symbol < count && lengths[symbol] == length;
        uint32_t matching = __ballot_sync(ALL_LANES, matches);
        if (matches)
            code.entries[rank + __popc(low_bits(matching, lane))] =
                alphabet == IP_ALPHABET_SYMBOLS && symbol < IP_PNG_END_OF_BLOCK
                    ? ip_inflate_value_entry(static_cast<int>(LITERAL) | symbol, 0, length) | IP_ENTRY_ONE_LITERAL
                    : ip_inflate_entry(alphabet, symbol, length);
        rank += __popc(matching);
    }
    return true;
}

__device__ __forceinline__ bool build_tables(Shared &shared, int symbols, int distances) {
    const uint8_t *lengths = shared.header.lengths;
    bool valid = sort_symbols(IP_ALPHABET_SYMBOLS, lengths, symbols, shared.codes[0]);
    valid &= sort_symbols(IP_ALPHABET_DISTANCES, lengths + symbols, distances, shared.codes[1]);
    if (!__syncthreads_and(valid))
        return false;
    // Neighbouring threads take neighbouring codes, so that their searches are equally long.
    for (uint32_t i = threadIdx.x; i < 2 * TABLE_SIZE; i += INFLATE_THREADS) {
        uint32_t which = i / TABLE_SIZE, index = ip_png_reversed(i % TABLE_SIZE, INDEX_BITS);
        shared.tables[which * TABLE_SIZE + index] = ip_inflate_find_entry(&shared.codes[which], 1, INDEX_BITS, index);
    }
    return true;
}

__device__ __forceinline__ bool use_fixed_code(Shared &shared) {
    if (threadIdx.x < HEADER_LENGTHS)
        shared.header.lengths[threadIdx.x] = ip_inflate_fixed_length(static_cast<int>(threadIdx.x));
    __syncthreads();
    return build_tables(shared, IP_INFLATE_SYMBOLS, IP_INFLATE_DISTANCES);
}

struct LengthRun {
    uint32_t symbol, count, end;
};

// `start` is where the lengths begin in the input, and `offset` counts from there.
__device__ __forceinline__ LengthRun read_length_run(const Shared &shared, uint32_t start, uint32_t offset) {
    uint32_t bits = peek(shared.header.input, start + offset);
    uint32_t entry = shared.tables[low_bits(bits, IP_INFLATE_LENGTH_BITS)];
    uint32_t symbol = entry >> 16, code_bits = entry & IP_ENTRY_CONSUMED, extra_bits = ip_inflate_repeat_bits(symbol);
    return {symbol, ip_inflate_least_repeat(symbol) + low_bits(bits >> code_bits, extra_bits),
            min(offset + code_bits + extra_bits, uint32_t{HEADER_BITS})};
}

// Where run number threadIdx.x starts. Every bit is taken for a run's start, and the jumps from there are doubled.
__device__ __forceinline__ uint32_t find_length_run(Shared &shared, uint32_t start) {
    auto &jumps = shared.header.jumps;
    for (uint32_t bit = threadIdx.x; bit <= HEADER_BITS; bit += INFLATE_THREADS)
        jumps[0][bit] = static_cast<uint16_t>(read_length_run(shared, start, bit).end);
    uint32_t offset = 0;
#pragma unroll
    for (int level = 0; 1 << level < HEADER_LENGTHS; level++) {
        __syncthreads();
        const uint16_t *jump = jumps[level % 2];
        offset = threadIdx.x >> level & 1 ? jump[offset] : offset;
        for (uint32_t bit = threadIdx.x; 2 << level < HEADER_LENGTHS && bit <= HEADER_BITS; bit += INFLATE_THREADS)
            jumps[1 - level % 2][bit] = jump[jump[bit]];
    }
    return offset;
}

// Fills `header.lengths`, and moves `position` past them.
__device__ __forceinline__ bool read_lengths(Shared &shared, uint32_t &position, uint32_t count) {
    HeaderSpace &header = shared.header;
    LengthRun run = read_length_run(shared, position, find_length_run(shared, position));
    uint32_t first = block_exclusive_sum<INFLATE_THREADS>(run.count).before, end = first + run.count;
    bool overflows = first < count && end > count;
    if (__syncthreads_or(overflows || (first == 0 && run.symbol == IP_INFLATE_REPEAT)))
        return false;
    for (uint32_t i = first; i < end && first < count; i++)
        header.stated[i] = static_cast<uint8_t>(run.symbol > IP_INFLATE_REPEAT ? 0 : run.symbol);
    if (end == count)
        header.end = run.end;
    __syncthreads();
    position += header.end;
    if (threadIdx.x < count) {
        uint32_t source = threadIdx.x;
        while (header.stated[source] == IP_INFLATE_REPEAT)
            source--;
        header.lengths[threadIdx.x] = header.stated[source];
    }
    __syncthreads();
    return true;
}

// `position` counts from the start of `header.input`, and moves from after the block's type to its first token.
__device__ __forceinline__ bool read_dynamic_code(Shared &shared, uint32_t &position) {
    HeaderSpace &header = shared.header;
    uint32_t counts = peek(header.input, position);
    uint32_t symbols = 257 + (counts & 31), distances = 1 + (counts >> 5 & 31), stated = 4 + (counts >> 10 & 15);
    position += 14;
    if (threadIdx.x < IP_INFLATE_LENGTH_SYMBOLS)
        header.length_lengths[ip_inflate_length_symbol(static_cast<int>(threadIdx.x))] =
            static_cast<uint8_t>(threadIdx.x < stated ? peek(header.input, position + 3 * threadIdx.x) & 7 : 0);
    position += 3 * stated;
    __syncthreads();
    bool valid = sort_symbols(IP_ALPHABET_LENGTHS, header.length_lengths, IP_INFLATE_LENGTH_SYMBOLS, shared.codes[0]);
    if (!__syncthreads_and(valid) || symbols > IP_INFLATE_MOST_SYMBOLS || distances > IP_INFLATE_MOST_DISTANCES)
        return false;
    if (threadIdx.x < 1 << IP_INFLATE_LENGTH_BITS)
        shared.tables[threadIdx.x] = ip_inflate_find_entry(&shared.codes[0], 1, IP_INFLATE_LENGTH_BITS, threadIdx.x);
    __syncthreads();
    return read_lengths(shared, position, symbols + distances) &&
           build_tables(shared, static_cast<int>(symbols), static_cast<int>(distances));
}

} // namespace png::decode
