// The PNG decoder as the GPU executor sees it.
#include "codec/png/fast.h"
#include "codec/png/layout.h"
#include "png/decode/batch.cuh"

namespace png::decode {
namespace {

struct Parsed {
    ip_bytes chunks;
    size_t chunks_offset, chunk_count;
    uint32_t packed_bytes, filtered_bytes;
};

// The unfilter kernel takes a step for each row and for each 16 bytes of one, which a thin image does not repay.
bool suits_the_gpu(ip_shape shape, const ip_png_layout &layout) {
    size_t filtered_bytes = ip_png_stream_bytes(shape), steps = shape.height + ip_row_bytes(shape) / 16;
    return filtered_bytes <= MOST_STREAM_BYTES && layout.image_chunks.size <= MOST_STREAM_BYTES &&
           steps <= 4096 + filtered_bytes / 256 && layout.image_chunk_count <= 64 + layout.image_chunks.size / 1024;
}

size_t chunk_start_bytes(const Parsed &parsed) {
    return (parsed.chunk_count + 1) * sizeof(ChunkStart);
}

const void *accepts(ip_bytes file, const ip_header *header, ip_arena *arena, ip_gpu_need *need) {
    ip_png_layout layout;
    if (!ip_png_find_layout(file, &layout) || layout.palette.size || !suits_the_gpu(header->shape, layout))
        return nullptr;
    Parsed parsed = {layout.image_chunks, static_cast<size_t>(layout.image_chunks.data - file.data),
                     layout.image_chunk_count,
                     static_cast<uint32_t>(layout.image_chunks.size - layout.image_chunk_count * IP_PNG_CHUNK_OVERHEAD),
                     static_cast<uint32_t>(ip_png_stream_bytes(header->shape))};
    if (parsed.packed_bytes < LEAST_PACKED_BYTES)
        return nullptr;
    size_t mirrored = ip_gpu_rounded(sizeof(Image) + chunk_start_bytes(parsed));
    *need = {mirrored + ip_gpu_rounded(parsed.packed_bytes) + ip_gpu_rounded(parsed.filtered_bytes) +
                 token_bytes(parsed.packed_bytes),
             mirrored};
    return ip_arena_copy(arena, &parsed, sizeof parsed);
}

ChunkStart *list_chunks(ip_bytes chunks, ChunkStart *starts) {
    ip_png_chunk chunk;
    *starts = 0;
    for (size_t offset = 0; ip_png_next_chunk(chunks, &offset, &chunk); starts++)
        starts[1] = starts[0] + static_cast<uint32_t>(chunk.content.size);
    return starts + 1;
}

// The images' records and their lists of chunks go up in one copy.
void enqueue_batch(ip_gpu_queue *queue, const ip_gpu_decoding *decodings, int count) {
    auto parsed_of = [&](int i) -> const Parsed & { return *static_cast<const Parsed *>(decodings[i].parsed); };
    auto take = [&](size_t size) { return static_cast<uint8_t *>(ip_gpu_take(queue, size)); };
    size_t record_bytes = count * sizeof(Image);
    for (int i = 0; i < count; i++)
        record_bytes += chunk_start_bytes(parsed_of(i));
    auto *staged = static_cast<Image *>(ip_gpu_take_pinned(queue, record_bytes));
    auto *images = reinterpret_cast<Image *>(take(record_bytes));
    if (queue->first_failure)
        return;
    auto *staged_starts = reinterpret_cast<ChunkStart *>(staged + count), *next_starts = staged_starts;
    for (int i = 0; i < count; i++) {
        const Parsed &parsed = parsed_of(i);
        staged[i] = {decodings[i].target,
                     decodings[i].outcome,
                     decodings[i].device_file + parsed.chunks_offset,
                     reinterpret_cast<ChunkStart *>(images + count) + (next_starts - staged_starts),
                     take(parsed.packed_bytes),
                     take(parsed.filtered_bytes),
                     parsed.packed_bytes,
                     parsed.filtered_bytes,
                     reinterpret_cast<uint32_t *>(take(token_bytes(parsed.packed_bytes)))};
        next_starts = list_chunks(parsed.chunks, next_starts);
    }
    if (queue->first_failure)
        return;
    ip_gpu_send(queue, images, staged, record_bytes);
    enqueue_gather(images, map_tiles(count, [&](int i) { return parsed_of(i).chunk_count; }), queue->stream);
    enqueue_inflate(images, count, queue->stream);
    enqueue_unfilter(images, count, queue->stream);
}

} // namespace
} // namespace png::decode

const ip_gpu_decoder ip_gpu_png_decoder = {png::decode::accepts, png::decode::enqueue_batch, false};
