// The `fast` PNG encoder as the GPU executor sees it.
#include "codec/png/png.h"
#include "png/encode/batch.cuh"

namespace png::encode {
namespace {

size_t slot_bytes(size_t stream_bytes) {
    return stream_bytes + SLOT_MARGIN * ip_png_strip_count(stream_bytes);
}

bool accepts(ip_shape shape, const ip_encode_options *options, size_t *room, ip_gpu_need *need) {
    if (options->png_level != IP_PNG_FAST || options->optimize || shape.sample != IP_U8)
        return false;
    size_t stream_bytes = ip_png_stream_bytes(shape), strips = ip_png_strip_count(stream_bytes);
    *room = ip_png_body_bound(stream_bytes);
    *need = {0, ip_round_up(sizeof(Image), IP_GPU_ALIGNMENT)};
    const size_t pieces[] = {stream_bytes,
                             slot_bytes(stream_bytes),
                             sizeof(Image),
                             strips * sizeof(ip_png_census),
                             strips * sizeof(ip_png_code),
                             strips * sizeof(StripResult)};
    for (size_t piece : pieces)
        need->device_bytes += ip_round_up(piece, IP_GPU_ALIGNMENT);
    return true;
}

template <typename T>
T *take(ip_gpu_queue *queue, size_t count) {
    return static_cast<T *>(ip_gpu_take(queue, count * sizeof(T)));
}

void enqueue_batch(ip_gpu_queue *queue, const ip_encode_options *, const ip_gpu_encoding *encodings, int count) {
    auto *staged = static_cast<Image *>(ip_gpu_take_pinned(queue, count * sizeof(Image)));
    if (!staged)
        return;
    for (int i = 0; i < count; i++) {
        size_t stream_bytes = ip_png_stream_bytes(encodings[i].source.shape);
        staged[i] = {encodings[i], stream_bytes, take<uint8_t>(queue, stream_bytes),
                     take<uint8_t>(queue, slot_bytes(stream_bytes))};
    }
    TileMap strips = map_tiles(count, [&](int i) { return ip_png_strip_count(staged[i].stream_bytes); });
    Image *images = take<Image>(queue, count);
    Batch batch = {strips, images, take<ip_png_census>(queue, strips.total()), take<ip_png_code>(queue, strips.total()),
                   take<StripResult>(queue, strips.total())};
    if (queue->first_failure)
        return;
    ip_gpu_send(queue, images, staged, count * sizeof(Image));
    enqueue_filter(batch, queue->stream);
    enqueue_codes(batch, queue->stream);
    enqueue_pack(batch, queue->stream);
    enqueue_assemble(batch, queue->stream);
}

bool frame(ip_shape shape, const ip_metadata *metadata, const ip_encode_options *, ip_arena *arena, ip_encoded *file,
           ip_error *error) {
    return ip_png_frame(shape, metadata, arena, file, error);
}

} // namespace
} // namespace png::encode

const ip_gpu_encoder ip_gpu_png_encoder = {png::encode::accepts, png::encode::enqueue_batch, png::encode::frame};
