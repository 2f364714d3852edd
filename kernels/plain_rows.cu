// The decoder of uncompressed files: it moves their rows to aligned places, and spares the host a copy of each.
#include "common/launch.cuh"
#include "gpu/codecs.h"

namespace {

constexpr int THREADS = 256, VECTOR_BYTES = sizeof(uint4);

struct Rows {
    const uint8_t *source;
    uint4 *target;
    uint32_t row_bytes, row_vectors, vectors;
    uint32_t byte_order; // a selector for __byte_perm
};

__global__ void __launch_bounds__(THREADS) plain_rows_kernel(const Rows *images, const __grid_constant__ TileMap map) {
    Tile tile = find_tile(map, blockIdx.x);
    Rows rows = images[tile.image];
    uint32_t vector = tile.index * THREADS + threadIdx.x;
    if (vector >= rows.vectors)
        return;
    uint32_t y = vector / rows.row_vectors;
    const uint8_t *first = rows.source + size_t{y} * rows.row_bytes + (vector - y * rows.row_vectors) * VECTOR_BYTES;
    uint32_t skipped = reinterpret_cast<uintptr_t>(first) % sizeof(uint32_t);
    const auto *words = reinterpret_cast<const uint32_t *>(first - skipped);
    auto word = [&](int i) { return __byte_perm(words[i], words[i + 1], rows.byte_order + skipped * 0x1111); };
    rows.target[vector] = {word(0), word(1), word(2), word(3)};
}

// The whole file goes up, so it must be little more than this picture.
const void *accepts(ip_bytes file, const ip_header *header, ip_arena *arena, ip_gpu_need *need) {
    if (header->page || file.size > 2 * ip_dense_bytes(header->shape) + IP_TELLING_BYTES ||
        ip_image_bytes(header->shape) / VECTOR_BYTES > INT32_MAX)
        return nullptr;
    *need = {ip_gpu_rounded(sizeof(Rows)), ip_gpu_rounded(sizeof(Rows))};
    return ip_arena_copy(arena, &header->plain_rows, sizeof header->plain_rows);
}

Rows make_record(const ip_gpu_decoding &decoding) {
    constexpr uint32_t AS_STORED = 0x3210, PAIRS_SWAPPED = 0x2301;
    const auto &plain = *static_cast<const ip_plain_rows *>(decoding.parsed);
    const ip_image &target = decoding.target;
    auto row_vectors = static_cast<uint32_t>(target.stride / VECTOR_BYTES);
    return {decoding.device_file + plain.offset,
            reinterpret_cast<uint4 *>(target.pixels),
            static_cast<uint32_t>(ip_row_bytes(target.shape)),
            row_vectors,
            row_vectors * target.shape.height,
            plain.big_endian ? PAIRS_SWAPPED : AS_STORED};
}

void enqueue_batch(ip_gpu_queue *queue, const ip_gpu_decoding *decodings, int count) {
    auto *staged = static_cast<Rows *>(ip_gpu_take_pinned(queue, count * sizeof(Rows)));
    auto *images = static_cast<Rows *>(ip_gpu_take(queue, count * sizeof(Rows)));
    if (queue->first_failure)
        return;
    for (int i = 0; i < count; i++)
        staged[i] = make_record(decodings[i]);
    ip_gpu_send(queue, images, staged, count * sizeof(Rows));
    TileMap map = map_tiles(count, [&](int i) { return ip_divide_up(staged[i].vectors, THREADS); });
    enqueue(plain_rows_kernel, {map.total(), THREADS}, queue->stream, images, map);
}

double serial_seconds(const void *) {
    return 0;
}

} // namespace

const ip_gpu_decoder ip_gpu_plain_rows_decoder = {accepts, enqueue_batch, false, serial_seconds};
