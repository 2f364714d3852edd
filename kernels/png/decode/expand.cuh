// Turning a round's tokens into bytes, a tile at a time. Each byte of a match either finds its source in earlier
// output, or points at another byte of the tile. Following all pointers at once halves every chain of them.
#pragma once

#include "png/decode/tables.cuh"

namespace png::decode {

// A warp takes a stretch of the tile, and its lanes take neighbouring bytes.
constexpr int BYTES_A_THREAD = TILE_BYTES / INFLATE_THREADS, BYTES_A_WARP = BYTES_A_THREAD * WARP;

// Puts each token at its first byte, with zeros between them. `first` counts from the round's first byte.
__device__ __forceinline__ void place_tokens(Shared &shared, const uint32_t *tokens, int first) {
    constexpr int AT_ONCE = 4;
    for (uint32_t i = threadIdx.x; i < (TILE_MARGIN + TILE_BYTES) / 8; i += INFLATE_THREADS)
        reinterpret_cast<uint4 *>(shared.tile)[i] = make_uint4(0, 0, 0, 0);
    __syncthreads();
    int lane = static_cast<int>(threadIdx.x % WARP), origin = first - TILE_MARGIN;
    auto start_of = [&](int piece) { return static_cast<int>(shared.piece_marks[piece]) - origin; };
    bool overlaps = lane < WARPS && start_of(lane * WARP) < TILE_MARGIN + TILE_BYTES && start_of((lane + 1) * WARP) > 0;
    for (uint32_t groups = __ballot_sync(ALL_LANES, overlaps); groups; groups &= groups - 1) {
        int piece = (__ffs(groups) - 1) * WARP + lane, start = start_of(piece), count = shared.piece_tokens[piece];
        for (int index = static_cast<int>(threadIdx.x / WARP); index < count; index += AT_ONCE * WARPS) {
            uint32_t loaded[AT_ONCE];
#pragma unroll
            for (int i = 0; i < AT_ONCE; i++)
                loaded[i] = index + i * WARPS < count ? tokens[(index + i * WARPS) * INFLATE_THREADS + piece] : 0;
#pragma unroll
            for (uint32_t token : loaded)
                if (uint32_t place = start + (token >> 16); token && place < TILE_MARGIN + TILE_BYTES)
                    shared.tile[place] = static_cast<uint16_t>(token);
        }
    }
    __syncthreads();
}

// The last token before `place`, which is this lane's first.
__device__ __forceinline__ uint32_t token_before(const uint16_t *tile, int place) {
    for (int back = WARP; back <= TILE_MARGIN; back += WARP) {
        uint32_t token = tile[place - back], present = __ballot_sync(ALL_LANES, token != 0);
        if (present)
            return __shfl_sync(ALL_LANES, token, WARP - 1 - __clz(present));
    }
    return LITERAL;
}

// Sets each of the thread's values to LITERAL and a byte, or to its source in the tile. False for too far a match.
__device__ __forceinline__ bool find_sources(const uint16_t *tile, const Stream &stream, int place, int size,
                                             uint32_t (&values)[BYTES_A_THREAD]) {
    uint32_t carried = token_before(tile, place), up_to_lane = ALL_LANES >> (WARP - 1 - threadIdx.x % WARP);
#pragma unroll
    for (int i = 0; i < BYTES_A_THREAD; i++) {
        uint32_t token = tile[place + i * WARP], present = __ballot_sync(ALL_LANES, token != 0) & up_to_lane;
        token = __shfl_sync(ALL_LANES, token, (WARP - 1 - __clz(present)) & (WARP - 1));
        values[i] = present ? token : carried;
        carried = __shfl_sync(ALL_LANES, values[i], WARP - 1);
    }
    const uint8_t *output = stream.output + stream.written;
    bool valid = true;
#pragma unroll
    for (int i = 0; i < BYTES_A_THREAD; i++, place += WARP) {
        uint32_t distance = values[i];
        int source = place - static_cast<int>(distance);
        bool copies = distance < LITERAL && place < size;
        bool reachable = distance <= min(stream.window, stream.written + place);
        valid &= !copies || reachable;
        values[i] = !(copies && reachable) ? LITERAL | distance : source >= 0 ? source : LITERAL | output[source];
    }
    return valid;
}

__device__ __forceinline__ bool expand_tile(Shared &shared, Stream &stream, int size) {
    uint16_t *tile = shared.tile + TILE_MARGIN;
    int warp_start = static_cast<int>(threadIdx.x / WARP) * BYTES_A_WARP;
    int place = warp_start + static_cast<int>(threadIdx.x % WARP);
    uint32_t values[BYTES_A_THREAD];
    bool takes_part = warp_start < size, working = takes_part;
    if (!__syncthreads_and(!takes_part || find_sources(tile, stream, place, size, values)))
        return false;
    for (;;) {
        uint32_t least = LITERAL;
        if (working) {
#pragma unroll
            for (int i = 0; i < BYTES_A_THREAD; i++) {
                tile[place + i * WARP] = static_cast<uint16_t>(values[i]);
                least = min(least, values[i]);
            }
        }
        working = least < LITERAL;
        if (!__syncthreads_or(working))
            break;
        if (working) {
#pragma unroll
            for (int hop = 0; hop < 2; hop++)
#pragma unroll
                for (uint32_t &value : values)
                    value = value < LITERAL ? tile[value] : value;
        }
        __syncthreads();
    }
    uint8_t *output = stream.output + stream.written + place;
#pragma unroll
    for (int i = 0; i < BYTES_A_THREAD; i++)
        if (place + i * WARP < size)
            output[i * WARP] = static_cast<uint8_t>(values[i]);
    stream.written += size;
    return true;
}

__device__ __forceinline__ bool expand_round(Shared &shared, Stream &stream) {
    int bytes = static_cast<int>(shared.piece_marks[INFLATE_THREADS]);
    if (static_cast<uint32_t>(bytes) > stream.size - stream.written)
        return false;
    for (int first = 0; first < bytes; first += TILE_BYTES) {
        place_tokens(shared, stream.tokens, first);
        if (!expand_tile(shared, stream, min(bytes - first, TILE_BYTES)))
            return false;
    }
    return true;
}

} // namespace png::decode
