// What the PNG decoder's kernels share. Each may reject an image, and the CPU then decides about it.
#pragma once

#include "codec/png/colors.h"
#include "codec/png/deflate.h"
#include "common/launch.cuh"
#include "gpu/codecs.h"

namespace png::decode {

// The inflater takes its input in rounds, and each thread a piece of a round.
constexpr int INFLATE_THREADS = 1024;
constexpr int MOST_PIECE_WORDS = 9;

// Keeps positions in bits within 32 bits, and the Adler-32's sums within 64.
constexpr size_t MOST_STREAM_BYTES = size_t{256} << 20;

// The zlib header, an empty block and the Adler-32.
constexpr uint32_t LEAST_PACKED_BYTES = 8;

// Where an IDAT chunk's content belongs in the zlib stream. That also tells where it is in the file.
using ChunkStart = uint32_t;

struct Image {
    ip_image target;
    ip_image stored;             // the unfiltered rows; the target, unless they need `colors`
    const ip_png_colors *colors; // or null
    ip_gpu_outcome *outcome;
    const uint8_t *chunks;          // the first IDAT chunk
    const ChunkStart *chunk_starts; // with one more for the end
    uint8_t *packed;                // the zlib stream
    uint8_t *filtered;              // what it inflates to
    uint32_t packed_bytes, filtered_bytes;
    uint32_t *tokens;
};

// A piece has at most a token a bit, and there is no need for more room than the whole stream could fill.
__host__ __device__ inline uint32_t most_piece_words(uint32_t packed_bytes) {
    return static_cast<uint32_t>(ip_min_size(MOST_PIECE_WORDS, packed_bytes / (4 * INFLATE_THREADS) + 1)) | 1;
}

inline size_t token_bytes(uint32_t packed_bytes) {
    return size_t{32} * most_piece_words(packed_bytes) * INFLATE_THREADS * sizeof(uint32_t);
}

// In their order.
void enqueue_gather(const Image *images, const TileMap &chunks, void *stream);
void enqueue_inflate(const Image *images, int count, void *stream);
void enqueue_unfilter(const Image *images, int count, void *stream);
void enqueue_color(const Image *images, const Image *staged, int count, void *stream); // `staged` is the host's copy

} // namespace png::decode
