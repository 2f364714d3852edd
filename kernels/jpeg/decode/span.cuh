// Sorts one thread's bytes of a scan into data, stuffing and markers.
#pragma once

#include "common/launch.cuh"

namespace jpeg_decode {

constexpr uint32_t CHUNK_BYTES = 8192; // of the file, for one thread block that removes stuffed bytes
constexpr uint32_t SPAN_BYTES = 32;
constexpr int CHUNK_THREADS = CHUNK_BYTES / SPAN_BYTES;
constexpr uint32_t FIRST_RESTART = 0xD0, RESTART_CYCLE = 8, END_OF_IMAGE = 0xD9;

// The masks have a bit for each byte. A marker's bit is that of its 0xFF.
struct Span {
    uint32_t offset; // in the file
    uint32_t words[SPAN_BYTES / 4];
    uint32_t kept, restarts, other_markers;
};

__device__ __forceinline__ uint32_t bits_below(uint32_t bit) {
    return bit >= 32 ? UINT32_MAX : (1U << bit) - 1;
}

__device__ __forceinline__ uint32_t lowest_bit(uint32_t mask) {
    return static_cast<uint32_t>(__ffs(static_cast<int>(mask)) - 1);
}

// The bits of the span's bytes that lie before this offset in the file.
__device__ __forceinline__ uint32_t bytes_before(const Span &span, uint32_t offset) {
    return offset > span.offset ? bits_below(offset - span.offset) : 0;
}

// Four bits, set for the bytes that are 0xFF.
__device__ __forceinline__ uint32_t full_bytes(uint32_t word) {
    uint32_t top_bits = ((word & 0x7F7F7F7FU) + 0x01010101U) & word & 0x80808080U;
    return top_bits * 0x00204081U >> 28;
}

// Returns the mask of the bytes that are 0xFF.
__device__ __forceinline__ uint32_t load_span(const uint8_t *file, Span &span) {
    const auto *vectors = reinterpret_cast<const uint4 *>(file + span.offset);
    uint4 low = vectors[0], high = vectors[1];
    const uint32_t words[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
    uint32_t full = 0;
#pragma unroll
    for (uint32_t i = 0; i < SPAN_BYTES / 4; i++) {
        span.words[i] = words[i];
        full |= full_bytes(words[i]) << (4 * i);
    }
    return full;
}

// This thread's span of a chunk of the file, as far as it lies from `begin` to before `end`. The byte at `end` is read.
__device__ __forceinline__ Span read_span(const uint8_t *file, uint32_t begin, uint32_t end, uint32_t chunk) {
    Span span = {};
    span.offset = chunk * CHUNK_BYTES + threadIdx.x * SPAN_BYTES;
    uint32_t inside = bytes_before(span, end) & ~bytes_before(span, begin);
    if (!inside)
        return span;
    uint32_t full = load_span(file, span) & inside;
    uint32_t after_full = full << 1 | (span.offset > begin && file[span.offset - 1] == 0xFF ? 1 : 0);
    span.kept = inside & ~full & ~after_full;
    for (; full; full &= full - 1) {
        uint32_t index = lowest_bit(full), bit = 1U << index, next = file[span.offset + index + 1];
        if (next == 0 && !(after_full & bit))
            span.kept |= bit;
        else if (next - FIRST_RESTART < RESTART_CYCLE)
            span.restarts |= bit;
        else if (next != 0xFF) // which would make this byte a filler before a marker
            span.other_markers |= bit;
    }
    return span;
}

// Both of a span's or a chunk's counts in one number, for one prefix sum.
__device__ __forceinline__ uint32_t packed_counts(const Span &span) {
    return static_cast<uint32_t>(__popc(span.kept) | __popc(span.restarts) << 16);
}

__device__ __forceinline__ uint2 unpack_counts(uint32_t packed) {
    return make_uint2(packed & 0xFFFF, packed >> 16);
}

} // namespace jpeg_decode
