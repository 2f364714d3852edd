// The PNG decoder as the GPU executor sees it.
#include "codec/png/decode/layout.h"
#include "codec/png/fast.h"
#include "png/decode/batch.cuh"

namespace png::decode {
namespace {

struct Parsed {
    ip_png_layout layout;
    size_t chunks_offset;
    uint32_t packed_bytes, filtered_bytes;
};

// The unfilter kernel takes a step for each row and for each 16 bytes of one, which a thin image does not repay.
bool suits_the_gpu(ip_shape shape, const ip_png_layout &layout) {
    size_t filtered_bytes = ip_png_stream_bytes(shape), steps = shape.height + ip_row_bytes(shape) / 16;
    return filtered_bytes <= MOST_STREAM_BYTES && layout.image_chunks.size <= MOST_STREAM_BYTES &&
           steps <= 4096 + filtered_bytes / 256 && layout.image_chunk_count <= 64 + layout.image_chunks.size / 1024;
}

// What goes up beside an image's record: its colours, if it needs them, and its list of chunks.
size_t color_bytes(const ip_png_layout &layout) {
    return ip_png_needs_colors(&layout) ? sizeof(ip_png_colors) : 0;
}

size_t table_bytes(const ip_png_layout &layout) {
    return color_bytes(layout) + (layout.image_chunk_count + 1) * sizeof(ChunkStart);
}

const void *accepts(ip_bytes file, const ip_header *header, ip_arena *arena, ip_gpu_need *need) {
    ip_png_layout layout;
    if (header->page || !ip_png_find_layout(file, header->shape.channels, &layout) || layout.ihdr.depth > 8)
        return nullptr;
    ip_shape stored = ip_png_stored_shape(&layout);
    Parsed parsed = {layout, static_cast<size_t>(layout.image_chunks.data - file.data),
                     static_cast<uint32_t>(layout.image_chunks.size - layout.image_chunk_count * IP_PNG_CHUNK_OVERHEAD),
                     static_cast<uint32_t>(ip_png_stream_bytes(stored))};
    if (!suits_the_gpu(stored, layout) || parsed.packed_bytes < LEAST_PACKED_BYTES)
        return nullptr;
    size_t mirrored = ip_gpu_rounded(sizeof(Image) + table_bytes(layout));
    size_t stored_bytes = color_bytes(layout) ? ip_image_bytes(stored) : 0;
    *need = {mirrored + ip_gpu_rounded(parsed.packed_bytes) + ip_gpu_rounded(parsed.filtered_bytes) +
                 ip_gpu_rounded(stored_bytes) + token_bytes(parsed.packed_bytes),
             mirrored};
    return ip_arena_copy(arena, &parsed, sizeof parsed);
}

// One multiprocessor inflates a file, at about this rate on an H200.
double serial_seconds(const void *parsed) {
    constexpr double BYTES_A_SECOND = 240e6;
    return static_cast<const Parsed *>(parsed)->filtered_bytes / BYTES_A_SECOND;
}

void write_tables(const ip_png_layout &layout, uint8_t *tables) {
    if (color_bytes(layout))
        ip_png_make_colors(&layout, reinterpret_cast<ip_png_colors *>(tables));
    auto *starts = reinterpret_cast<ChunkStart *>(tables + color_bytes(layout));
    ip_png_chunk chunk;
    *starts = 0;
    for (size_t offset = 0; ip_png_next_chunk(layout.image_chunks, &offset, &chunk); starts++)
        starts[1] = starts[0] + static_cast<uint32_t>(chunk.content.size);
}

// Takes the image's working memory from the queue. `tables` is where those will be on the device.
Image make_record(ip_gpu_queue *queue, const ip_gpu_decoding &decoding, const uint8_t *tables) {
    const Parsed &parsed = *static_cast<const Parsed *>(decoding.parsed);
    auto take = [&](size_t size) { return static_cast<uint8_t *>(ip_gpu_take(queue, size)); };
    ip_shape stored = ip_png_stored_shape(&parsed.layout);
    size_t colors = color_bytes(parsed.layout);
    return {decoding.target,
            colors ? ip_image_at(take(ip_image_bytes(stored)), stored) : decoding.target,
            colors ? reinterpret_cast<const ip_png_colors *>(tables) : nullptr,
            decoding.outcome,
            decoding.device_file + parsed.chunks_offset,
            reinterpret_cast<const ChunkStart *>(tables + colors),
            take(parsed.packed_bytes),
            take(parsed.filtered_bytes),
            parsed.packed_bytes,
            parsed.filtered_bytes,
            reinterpret_cast<uint32_t *>(take(token_bytes(parsed.packed_bytes)))};
}

// The images' records and their tables go up in one copy.
void enqueue_batch(ip_gpu_queue *queue, const ip_gpu_decoding *decodings, int count) {
    auto layout_of = [&](int i) -> const ip_png_layout & {
        return static_cast<const Parsed *>(decodings[i].parsed)->layout;
    };
    size_t bytes = count * sizeof(Image);
    for (int i = 0; i < count; i++)
        bytes += table_bytes(layout_of(i));
    auto *staged = static_cast<Image *>(ip_gpu_take_pinned(queue, bytes));
    auto *images = static_cast<Image *>(ip_gpu_take(queue, bytes));
    if (queue->first_failure)
        return;
    size_t offset = count * sizeof(Image);
    for (int i = 0; i < count; offset += table_bytes(layout_of(i++))) {
        write_tables(layout_of(i), reinterpret_cast<uint8_t *>(staged) + offset);
        staged[i] = make_record(queue, decodings[i], reinterpret_cast<uint8_t *>(images) + offset);
    }
    if (queue->first_failure)
        return;
    ip_gpu_send(queue, images, staged, bytes);
    enqueue_gather(images, map_tiles(count, [&](int i) { return layout_of(i).image_chunk_count; }), queue->stream);
    enqueue_inflate(images, count, queue->stream);
    enqueue_unfilter(images, count, queue->stream);
    enqueue_color(images, staged, count, queue->stream);
}

} // namespace
} // namespace png::decode

const ip_gpu_decoder ip_gpu_png_decoder = {png::decode::accepts, png::decode::enqueue_batch, false,
                                           png::decode::serial_seconds};
