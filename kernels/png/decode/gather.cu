// Checks the IDAT chunks' CRCs and joins their contents, one block a chunk.
#include "png/bytes.cuh"
#include "png/crc.cuh"
#include "png/decode/batch.cuh"

namespace png::decode {
namespace {

__global__ void __launch_bounds__(CRC_THREADS) png_gather(const Image *images, const __grid_constant__ TileMap chunks) {
    Tile chunk = find_tile(chunks, blockIdx.x);
    const Image &image = images[chunk.image];
    uint32_t start = image.chunk_starts[chunk.index], size = image.chunk_starts[chunk.index + 1] - start;
    const uint8_t *content = image.chunks + start + chunk.index * IP_PNG_CHUNK_OVERHEAD + IP_PNG_CHUNK_HEAD;
    copy_bytes<CRC_THREADS>(image.packed + start, content, size);

    const uint8_t *type = content - 4;
    auto head = static_cast<uint32_t>(-reinterpret_cast<uintptr_t>(type) % 4);
    uint32_t words = (4 + size - head) / 4, tail = head + 4 * words;
    uint32_t state = crc_add_bytes(0xFFFFFFFF, type, head);
    if (words)
        state = crc_add_words(state, reinterpret_cast<const uint32_t *>(type + head), static_cast<int>(words));
    if (threadIdx.x == 0 && ~crc_add_bytes(state, type + tail, 4 + size - tail) != ip_png_number(content + size))
        image.outcome->decoder_rejected = 1;
}

} // namespace

void enqueue_gather(const Image *images, const TileMap &chunks, void *stream) {
    enqueue(png_gather, {chunks.total(), CRC_THREADS}, stream, images, chunks);
}

} // namespace png::decode
