// Moves each strip from its slot to its place in the body, as an IDAT chunk with its CRC.
#include "common/scan.cuh"
#include "png/bytes.cuh"
#include "png/crc.cuh"
#include "png/encode/batch.cuh"

namespace png::encode {
namespace {

constexpr uint8_t TYPE[] = "IDAT";
constexpr uint32_t CRC_AFTER_TYPE = crc_add_bytes(0xFFFFFFFF, TYPE, 4);

// `state` covers the type and the first `summed` bytes of the content.
__device__ void seal_chunk(uint8_t *chunk, const uint8_t *content, uint32_t size, uint32_t state, uint32_t summed) {
    ip_png_put_number(chunk, size);
    ip_png_put_number(chunk + 4, IP_PNG_IDAT);
    ip_png_put_number(chunk + IP_PNG_CHUNK_HEAD + size, ~crc_add_bytes(state, content + summed, size - summed));
}

__device__ void seal_small_chunk(uint8_t *chunk, uint32_t chunk_size) {
    seal_chunk(chunk, chunk + IP_PNG_CHUNK_HEAD, chunk_size - IP_PNG_CHUNK_OVERHEAD, CRC_AFTER_TYPE, 0);
}

// The sum of `value(result)` over the first `count` strips.
template <typename Value>
__device__ __forceinline__ uint64_t sum_results(const StripResult *results, uint32_t count, Value value) {
    uint64_t sum = 0;
    for (uint32_t i = threadIdx.x; i < count; i += CRC_THREADS)
        sum += value(results[i]);
    return block_exclusive_sum<CRC_THREADS>(sum).total;
}

__device__ __forceinline__ void close_body(const Strip &last, const StripResult *results, size_t offset) {
    ip_adler_share adler = {sum_results(results, last.index + 1, [](StripResult r) { return r.adler_sum; }),
                            sum_results(results, last.index + 1, [](StripResult r) { return r.adler_weighted; })};
    if (threadIdx.x != 0)
        return;
    const ip_gpu_encoding &encoding = last.image.encoding;
    ip_png_put_opening(encoding.body + IP_PNG_CHUNK_HEAD);
    seal_small_chunk(encoding.body, IP_PNG_OPENING_BYTES);
    ip_png_put_closing(encoding.body + offset + IP_PNG_CHUNK_HEAD, adler, last.image.stream_bytes);
    seal_small_chunk(encoding.body + offset, IP_PNG_CLOSING_BYTES);
    encoding.outcome->body_size = offset + IP_PNG_CLOSING_BYTES;
}

__global__ void __launch_bounds__(CRC_THREADS) png_assemble(const __grid_constant__ Batch batch) {
    Strip strip = strip_of_block(batch);
    const ip_gpu_encoding &encoding = strip.image.encoding;
    const StripResult *results = batch.results + (blockIdx.x - strip.index);
    size_t offset = IP_PNG_OPENING_BYTES +
                    sum_results(results, strip.index, [](StripResult r) { return r.bytes + IP_PNG_CHUNK_OVERHEAD; });
    uint32_t size = results[strip.index].bytes;
    size_t end = offset + IP_PNG_CHUNK_OVERHEAD + size;
    bool last = strip.index + 1 == ip_png_strip_count(strip.image.stream_bytes);
    if (end + IP_PNG_CLOSING_BYTES > encoding.room) {
        if (last && threadIdx.x == 0)
            encoding.outcome->encoder_rejected = 1;
        return;
    }

    uint8_t *chunk = encoding.body + offset;
    copy_bytes<CRC_THREADS>(chunk + IP_PNG_CHUNK_HEAD, strip.slot(), size);
    uint32_t state =
        crc_add_words(CRC_AFTER_TYPE, reinterpret_cast<const uint32_t *>(strip.slot()), static_cast<int>(size / 4));
    if (threadIdx.x == 0)
        seal_chunk(chunk, strip.slot(), size, state, size / 4 * 4);
    if (last)
        close_body(strip, results, end);
}

} // namespace

void enqueue_assemble(const Batch &batch, void *stream) {
    enqueue(png_assemble, {batch.strips.total(), CRC_THREADS}, stream, batch);
}

} // namespace png::encode
