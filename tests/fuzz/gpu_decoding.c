#include "fuzz/gpu_decoding.h"

#include <string.h>

static const ip_decode_options OPTIONS = {.max_pixels = 1 << 15};

// False when the kernels reject the file.
static bool decode_on_gpu(const ip_gpu_decoder *decoder, ip_bytes file, const void *parsed, ip_gpu_need need,
                          const ip_image *image) {
    ip_gpu_queue queue;
    ip_gpu_outcome outcome = {0};
    ip_error error;
    size_t image_bytes = ip_image_bytes(image->shape);
    need.device_bytes += ip_gpu_rounded(file.size) + ip_gpu_rounded(image_bytes) + ip_gpu_rounded(sizeof outcome);
    require(ip_gpu_queue_open(&queue, 0, &error) && ip_gpu_reserve(&queue, need, &error));
    queue.checked = true;
    uint8_t *device_file = ip_gpu_take(&queue, file.size);
    ip_gpu_decoding decoding = {parsed, device_file, ip_image_at(ip_gpu_take(&queue, image_bytes), image->shape),
                                ip_gpu_take(&queue, sizeof outcome)};
    ip_gpu_copy_up(&queue, device_file, file.data, file.size);
    ip_gpu_copy_up(&queue, decoding.outcome, &outcome, sizeof outcome);
    decoder->enqueue(&queue, &decoding, 1);
    ip_gpu_copy_down(&queue, &outcome, decoding.outcome, sizeof outcome);
    ip_gpu_copy_down(&queue, image->pixels, decoding.target.pixels, image_bytes);
    require(ip_gpu_wait(&queue, &error));
    ip_gpu_queue_close(&queue);
    return !outcome.decoder_rejected;
}

void fuzz_gpu_decoding(const ip_gpu_decoder *decoder, ip_bytes file, ip_arena *arena) {
    ip_header header;
    ip_error error;
    ip_gpu_need need;
    if (!ip_read_header(file, &OPTIONS, arena, &header, &error))
        return;
    const void *parsed = decoder->accepts(file, &header, arena, &need);
    ip_image found, expected;
    if (!parsed || !ip_image_allocate(&found, header.shape, arena, &error) ||
        !decode_on_gpu(decoder, file, parsed, need, &found))
        return;
    ip_header afterwards = header;
    require(ip_image_allocate(&expected, header.shape, arena, &error));
    require(ip_decode(file, &OPTIONS, arena, &afterwards, &expected, &error) && afterwards.notes == header.notes);
    for (int y = 0; y < header.shape.height; y++)
        require(memcmp(ip_row(&found, y), ip_row(&expected, y), (size_t)ip_row_bytes(header.shape)) == 0);
}
