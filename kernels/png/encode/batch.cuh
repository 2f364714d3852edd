// What the PNG encoder's kernels share. Each runs one block a strip; src/codec/png/fast.h has the rules.
#pragma once

#include "codec/png/huffman.h"
#include "common/launch.cuh"
#include "gpu/codecs.h"

namespace png::encode {

// A thread takes a group at a time, so half a warp takes a span; and there are as many threads as a strip has spans.
constexpr int STRIP_THREADS = IP_PNG_STRIP_SPANS;
constexpr int ROUND_BYTES = STRIP_THREADS * IP_PNG_GROUP;

// A strip's deflate blocks wait in a slot until their place in the file is known.
constexpr int SLOT_MARGIN = 256;
constexpr int SLOT_BYTES = IP_PNG_STRIP + SLOT_MARGIN;

struct Image {
    ip_gpu_encoding encoding;
    size_t stream_bytes;
    uint8_t *residuals, *slots;
};

struct StripResult {
    uint32_t bytes; // in its slot
    uint16_t adler_sum, adler_weighted;
};

struct Batch {
    TileMap strips;
    const Image *images;
    ip_png_census *censuses; // these three by strip of the batch
    ip_png_code *codes;
    StripResult *results;
};

struct Strip {
    const Image &image;
    uint32_t index;
    int size;

    __device__ uint8_t *residuals() const {
        return image.residuals + size_t{index} * IP_PNG_STRIP;
    }

    __device__ uint8_t *slot() const {
        return image.slots + size_t{index} * SLOT_BYTES;
    }
};

__device__ __forceinline__ Strip strip_of_block(const Batch &batch) {
    Tile tile = find_tile(batch.strips, blockIdx.x);
    const Image &image = batch.images[tile.image];
    return {image, tile.index, ip_png_strip_bytes(image.stream_bytes, tile.index)};
}

// The mask of this thread's span. The whole warp calls it; `bytes_left` counts from the group to the strip's end.
__device__ __forceinline__ uint32_t zero_groups_of_span(uint4 group, int bytes_left) {
    bool zero = bytes_left >= IP_PNG_GROUP && (group.x | group.y | group.z | group.w) == 0;
    return __ballot_sync(ALL_LANES, zero) >> (threadIdx.x & IP_PNG_SPAN_GROUPS) & IP_PNG_FLAT_SPAN;
}

__device__ __forceinline__ uint32_t byte_of(uint4 group, int index) {
    uint32_t word = index < 4 ? group.x : index < 8 ? group.y : index < 12 ? group.z : group.w;
    return word >> 8 * (index % 4) & 0xFF;
}

// Bit i says that byte i is zero.
__device__ __forceinline__ uint32_t zero_bytes(uint4 group) {
    const uint32_t words[4] = {group.x, group.y, group.z, group.w};
    uint32_t mask = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) {
        uint32_t zeros = ~(((words[i] & 0x7F7F7F7F) + 0x7F7F7F7F) | words[i]) & 0x80808080;
        mask |= zeros * 0x00204081 >> 28 << 4 * i; // the product gathers the four top bits
    }
    return mask;
}

__device__ __forceinline__ uint32_t repeated_bytes(uint4 group) {
    auto changes = [](uint32_t before, uint32_t word) { return word ^ __funnelshift_l(before, word, 8); };
    return static_cast<uint32_t>(ip_png_repeated_bytes(zero_bytes(make_uint4(
        changes(0, group.x), changes(group.x, group.y), changes(group.y, group.z), changes(group.z, group.w)))));
}

// In their order.
void enqueue_filter(const Batch &batch, void *stream);
void enqueue_codes(const Batch &batch, void *stream);
void enqueue_pack(const Batch &batch, void *stream);
void enqueue_assemble(const Batch &batch, void *stream);

} // namespace png::encode
