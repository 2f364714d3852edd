// Inflates each image with one block of threads. Where a deflate block starts is known only when the one before it is
// decoded, so they are taken in turn, and the threads share the work within each.
#include "png/bytes.cuh"
#include "png/decode/expand.cuh"
#include "png/decode/tokens.cuh"

namespace png::decode {
namespace {

// A pass takes about as long as the CPU needs for this many bytes of pixels.
constexpr uint32_t BYTES_A_PASS = 1024, LEAST_PATIENCE = 2048;

// By the pixels, not the stream: pngquant's deflate blocks are so small that 1 KiB of indices takes two passes.
__device__ __forceinline__ int patience_for(ip_shape shape) {
    return static_cast<int>(LEAST_PATIENCE + static_cast<size_t>(ip_row_bytes(shape)) * shape.height / BYTES_A_PASS);
}

// `lengths` are the block's size and its complement, and the position is after them.
__device__ __forceinline__ bool copy_stored(Stream &stream, uint32_t lengths) {
    uint32_t size = lengths & 0xFFFF;
    if (size + (lengths >> 16) != 0xFFFF || stream.position + 8 * size > stream.end ||
        size > stream.size - stream.written)
        return false;
    copy_bytes<INFLATE_THREADS>(stream.output + stream.written,
                                reinterpret_cast<const uint8_t *>(stream.packed) + stream.position / 8, size);
    stream.position += 8 * size;
    stream.written += size;
    return true;
}

// A round takes as long as its pieces are, however early the block ends, so it is cut to the last block's length.
__device__ __forceinline__ bool inflate_coded(Shared &shared, Stream &stream, uint32_t most_words,
                                              uint32_t &block_bits) {
    uint32_t start = stream.position, expected = block_bits + block_bits / 8;
    for (uint32_t stopped = 0; !stopped;) {
        uint32_t done = stream.position - start, left = done < expected ? expected - done : done / 4;
        // An odd number of words spreads the threads over the banks.
        stopped = decode_round(shared, stream, min(max(left / (32 * INFLATE_THREADS) + 1, 3U) | 1, most_words));
        if ((stopped & INVALID) || !expand_round(shared, stream))
            return false;
    }
    block_bits = stream.position - start;
    return true;
}

__device__ __forceinline__ bool inflate_blocks(Shared &shared, Stream &stream, uint32_t most_words) {
    uint32_t block_bits = stream.end;
    for (bool last = false; !last;) {
        if (stream.position >= stream.end || --stream.patience < 0)
            return false;
        __syncthreads();
        load_input(stream, shared.header.input, HEADER_WORDS);
        __syncthreads();
        uint32_t origin = stream.position / 32 * 32, position = stream.position % 32;
        uint32_t head = peek(shared.header.input, position), type = head >> 1 & 3;
        last = head & 1;
        position += 3;
        if (type == IP_BLOCK_STORED) {
            position = (position + 7) / 8 * 8;
            stream.position = origin + position + 32;
            if (!copy_stored(stream, peek(shared.header.input, position)))
                return false;
            continue;
        }
        bool usable = type == IP_BLOCK_FIXED ? use_fixed_code(shared)
                                             : type == IP_BLOCK_DYNAMIC && read_dynamic_code(shared, position);
        stream.position = origin + position;
        if (!usable || !inflate_coded(shared, stream, most_words, block_bits))
            return false;
    }
    return (stream.position + 7) / 8 * 8 == stream.end && stream.written == stream.size;
}

__global__ void __launch_bounds__(INFLATE_THREADS, 1) png_inflate(const Image *images) {
    const Image &image = images[blockIdx.x];
    Stream stream = {reinterpret_cast<const uint32_t *>(image.packed),
                     16,
                     8 * (image.packed_bytes - 4),
                     image.filtered,
                     0,
                     image.filtered_bytes,
                     ip_inflate_window(image.packed[0], image.packed[1]),
                     image.tokens,
                     patience_for(image.target.shape)};
    bool inflated =
        stream.window && inflate_blocks(*dynamic_shared<Shared>(), stream, most_piece_words(image.packed_bytes));
    if (!inflated && threadIdx.x == 0)
        image.outcome->decoder_rejected = 1;
}

} // namespace

void enqueue_inflate(const Image *images, int count, void *stream) {
    enqueue(png_inflate, {static_cast<uint32_t>(count), INFLATE_THREADS, sizeof(Shared)}, stream, images);
}

} // namespace png::decode
