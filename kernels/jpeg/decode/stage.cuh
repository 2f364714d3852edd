// A thread block puts the kept bytes of its spans together in shared memory, and writes them to the stream in words.
#pragma once

#include "jpeg/decode/span.cuh"

namespace jpeg_decode {

// Byte i of the stream lies at i ^ 3, which puts a word's first bit on top.
constexpr uint32_t BYTE_ORDER_SWAP = 3;

struct Place {
    uint32_t byte; // in the stream
    uint32_t interval;
};

__device__ __forceinline__ Place place_in_span(const Span &span, Place start, uint32_t index) {
    return {start.byte + __popc(span.kept & bits_below(index)),
            start.interval + __popc(span.restarts & bits_below(index))};
}

// Whether the restart marker at this index of the span is the one that ends this interval.
__device__ __forceinline__ bool ends_interval(const uint8_t *file, const Span &span, uint32_t index,
                                              uint32_t interval) {
    return file[span.offset + index + 1] == FIRST_RESTART + interval % RESTART_CYCLE;
}

// A spare word after every 32 keeps the threads, whose bytes lie 8 words apart, on different banks.
__device__ __forceinline__ uint32_t staged_word(uint32_t word) {
    return word + word / 32;
}

// The byte permutation that moves a word's kept bytes to the top, the first one highest, and leaves zeros below them.
__device__ __forceinline__ uint32_t packing_of(uint32_t kept) {
    uint32_t selector = 0x4444;
    for (int byte = 3; byte >= 0; byte--)
        if (kept >> byte & 1)
            selector = selector >> 4 | byte << 12;
    return selector;
}

__device__ __forceinline__ void stage_span(const Span &span, uint32_t at, const uint32_t *packings, uint32_t *staged) {
    // Kept bytes collect in a word, which is added to the zeroed stage when it is full: its neighbours share the ends.
    uint32_t pending = 0, pending_bits = 8 * (at % 4), word = at / 4;
#pragma unroll
    for (uint32_t i = 0; i < SPAN_BYTES / 4; i++) {
        uint32_t kept = span.kept >> (4 * i) & 15, bytes = __byte_perm(span.words[i], 0, packings[kept]);
        uint32_t bits = pending_bits + 8 * __popc(kept);
        pending |= bytes >> pending_bits;
        if (bits >= 32) {
            atomicOr(&staged[staged_word(word++)], pending);
            pending = __funnelshift_r(0, bytes, pending_bits);
        }
        pending_bits = bits % 32;
    }
    atomicOr(&staged[staged_word(word)], pending);
}

// The chunk's bytes lie from `begin` to `end` of the stage. Its first and last word may be shared with other chunks.
__device__ __forceinline__ void write_stage(const uint32_t *staged, uint32_t begin, uint32_t end, uint32_t *words) {
    for (uint32_t word = (begin + 3) / 4 + threadIdx.x; word < end / 4; word += CHUNK_THREADS)
        words[word] = staged[staged_word(word)];
    uint32_t byte = threadIdx.x < 4 ? threadIdx.x : end / 4 * 4 + threadIdx.x - 4;
    if (threadIdx.x < 8 && byte >= begin && byte < end)
        reinterpret_cast<uint8_t *>(words)[byte ^ BYTE_ORDER_SWAP] =
            static_cast<uint8_t>(staged[staged_word(byte / 4)] >> (8 * (byte % 4 ^ BYTE_ORDER_SWAP)));
}

class Stage {
  public:
    // A barrier must follow.
    __device__ __forceinline__ void clear() {
        for (uint32_t i = 0; i < WORDS; i += CHUNK_THREADS)
            staged[i + threadIdx.x] = 0;
        if (threadIdx.x < 16)
            packings[threadIdx.x] = packing_of(threadIdx.x);
    }

    // The chunk's `size` bytes go to the stream from byte `first`, and `before` of them come before this span's. It is
    // a barrier.
    __device__ __forceinline__ void write(const Span &span, uint32_t before, uint32_t size, uint32_t *words,
                                          uint32_t first) {
        uint32_t begin = first % 4;
        stage_span(span, begin + before, packings, staged);
        __syncthreads();
        write_stage(staged, begin, begin + size, words + first / 4);
    }

  private:
    static constexpr uint32_t WORDS = 9 * CHUNK_THREADS;
    uint32_t staged[WORDS], packings[16];
};

} // namespace jpeg_decode
