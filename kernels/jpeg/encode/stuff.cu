// Bits to the body's bytes, with a zero after each 0xFF: counted first, written once the tiles have their places.
// A warp takes a tile, whose bytes are those that begin in it.
#include "common/scan.cuh"
#include "jpeg/encode/steps.cuh"

namespace jpeg_encode {
namespace {

constexpr int WARPS = 4;

struct TileBytes {
    const uint32_t *bits;
    uint32_t skipped_bits; // which end the tile before's last byte
    int count;             // before stuffing
};

__device__ __forceinline__ TileBytes bytes_of(const Picture &picture, uint32_t tile) {
    const TileSpan &span = picture.spans[tile];
    uint32_t skipped = static_cast<uint32_t>(0 - span.first_bit) % 8;
    return {picture.data[tile].bits, skipped, static_cast<int>((span.bits + 7 - skipped) / 8)};
}

// Bytes `first` to `first + 3`, the first in the highest place; zeros past the end.
__device__ __forceinline__ uint32_t word_at(TileBytes bytes, int first) {
    if (first >= bytes.count)
        return 0;
    uint64_t pair = static_cast<uint64_t>(bytes.bits[first / 4]) << 32 | bytes.bits[first / 4 + 1];
    uint32_t word = static_cast<uint32_t>(pair << (bytes.skipped_bits & 7) >> 32);
    return word & ~0U << 8 * ip_max(first + 4 - bytes.count, 0);
}

// The highest bit of each byte that is 0xFF.
__device__ __forceinline__ uint32_t bytes_to_stuff(uint32_t word) {
    return ((word & 0x7F7F7F7FU) + 0x01010101U) & word & 0x80808080U;
}

__device__ __forceinline__ void write_stuffed(uint8_t *target, uint32_t word, int count) {
#pragma unroll
    for (int i = 0; i < 4; i++) {
        uint8_t byte = static_cast<uint8_t>(word >> (24 - 8 * i));
        if (i < count)
            *target++ = byte;
        if (byte == 0xFF)
            *target++ = 0;
    }
}

__global__ void __launch_bounds__(WARPS *WARP)
    count_kernel(const Picture *pictures, const __grid_constant__ TileMap tiles) {
    uint32_t number = blockIdx.x * WARPS + threadIdx.x / WARP;
    if (number >= tiles.total())
        return;
    Tile tile = find_tile(tiles, number);
    TileBytes bytes = bytes_of(pictures[tile.image], tile.index);
    int lane = static_cast<int>(threadIdx.x % WARP), stuffed = 0;
#pragma unroll 4
    for (int first = 4 * lane; first < bytes.count; first += 4 * WARP)
        stuffed += __popc(bytes_to_stuff(word_at(bytes, first)));
    stuffed = warp_sum(stuffed);
    if (lane == 0)
        pictures[tile.image].spans[tile.index].bytes = static_cast<uint32_t>(bytes.count + stuffed);
}

__global__ void __launch_bounds__(WARPS *WARP)
    stuff_kernel(const Picture *pictures, const __grid_constant__ TileMap tiles) {
    uint32_t number = blockIdx.x * WARPS + threadIdx.x / WARP;
    if (number >= tiles.total())
        return;
    Tile tile = find_tile(tiles, number);
    const Picture &picture = pictures[tile.image];
    if (picture.outcome->encoder_rejected)
        return;
    TileBytes bytes = bytes_of(picture, tile.index);
    uint8_t *target = picture.body + picture.spans[tile.index].first_byte;
    int own = 4 * static_cast<int>(threadIdx.x % WARP);
    uint32_t next = word_at(bytes, own);
    for (int base = 0; base < bytes.count; base += 4 * WARP) {
        uint32_t word = next;
        next = word_at(bytes, base + 4 * WARP + own);
        int stuffed = __popc(bytes_to_stuff(word)), through = warp_inclusive_sum(stuffed);
        write_stuffed(target + own + through - stuffed, word, bytes.count - base - own);
        target += 4 * WARP + __shfl_sync(ALL_LANES, through, WARP - 1);
    }
}

Grid warp_a_tile(const Batch &batch) {
    return {static_cast<uint32_t>(ip_divide_up(batch.tiles.total(), WARPS)), dim3(WARPS * WARP)};
}

} // namespace

void count_bytes(const Batch &batch) {
    enqueue(count_kernel, warp_a_tile(batch), batch.stream, batch.pictures, batch.tiles);
}

void stuff(const Batch &batch) {
    enqueue(stuff_kernel, warp_a_tile(batch), batch.stream, batch.pictures, batch.tiles);
}

} // namespace jpeg_encode
