#include "support/png_decoding_gpu.h"

#include "codec/png/png.h"
#include "support/fill_gpu.h"
#include "support/outcomes_gpu.h"

#include <string.h>

static const void *parse(ip_bytes file, ip_arena *arena, ip_header *header, ip_gpu_need *need) {
    ip_error error;
    if (!ip_png_read_header(file, &(ip_decode_options){.max_pixels = UINT64_MAX}, arena, header, &error))
        return NULL;
    return ip_gpu_png_decoder.accepts(file, header, arena, need);
}

bool png_gpu_accepts(ip_bytes file) {
    ip_arena arena = {0};
    ip_header header;
    ip_gpu_need need;
    bool accepted = parse(file, &arena, &header, &need);
    ip_arena_free(&arena);
    return accepted;
}

bool png_gpu_open(png_gpu_files *batch, const ip_bytes *files, int count, ip_error *error) {
    ip_gpu_need total = {0, 0};
    *batch = (png_gpu_files){.count = count};
    for (int i = 0; i < count; i++) {
        ip_header header;
        ip_gpu_need need;
        if (!parse(files[i], &batch->arena, &header, &need))
            return ip_fail(error, IP_ERROR_DEVICE, "the decoder refuses file %d", i);
        batch->decodings[i].target.shape = header.shape;
        size_t file_bytes = ip_gpu_rounded(files[i].size);
        total.device_bytes += need.device_bytes + file_bytes + ip_gpu_rounded(ip_image_bytes(header.shape));
        total.pinned_bytes += need.pinned_bytes + file_bytes;
    }
    ip_gpu_queue *queue = &batch->queue;
    gpu_outcomes outcomes;
    if (!open_with_outcomes(queue, total, count, &outcomes, error))
        return false;
    batch->outcomes = outcomes.host;
    for (int i = 0; i < count; i++) {
        size_t size = files[i].size;
        ip_shape shape = batch->decodings[i].target.shape;
        ip_image target = ip_image_at(ip_gpu_take(queue, ip_image_bytes(shape)), shape);
        fill_on_gpu(queue, target.pixels, 0xA5, ip_image_bytes(shape));
        batch->files[i] = (ip_bytes){memcpy(ip_gpu_take_pinned(queue, size), files[i].data, size), size};
        batch->decodings[i] = (ip_gpu_decoding){NULL, ip_gpu_take(queue, size), target, outcomes.device + i};
    }
    batch->device_used = queue->device_memory.used;
    batch->pinned_used = queue->pinned_memory.used;
    return true;
}

void png_gpu_close(png_gpu_files *batch) {
    ip_gpu_queue_close(&batch->queue);
    ip_arena_free(&batch->arena);
}

bool png_gpu_decode(png_gpu_files *batch, ip_error *error) {
    ip_gpu_queue *queue = &batch->queue;
    size_t outcome_bytes = (size_t)batch->count * sizeof(ip_gpu_outcome);
    queue->device_memory.used = batch->device_used;
    queue->pinned_memory.used = batch->pinned_used;
    ip_arena_reset(&batch->arena);
    for (int i = 0; i < batch->count; i++) {
        ip_header header;
        ip_gpu_need need;
        batch->decodings[i].parsed = parse(batch->files[i], &batch->arena, &header, &need);
        ip_gpu_copy_up(queue, (void *)batch->decodings[i].device_file, batch->files[i].data, batch->files[i].size);
    }
    fill_on_gpu(queue, batch->decodings[0].outcome, 0, outcome_bytes);
    ip_gpu_png_decoder.enqueue(queue, batch->decodings, batch->count);
    ip_gpu_copy_down(queue, batch->outcomes, batch->decodings[0].outcome, outcome_bytes);
    return ip_gpu_wait(queue, error);
}

bool png_gpu_fetch(png_gpu_files *batch, int index, ip_arena *arena, ip_image *image, ip_error *error) {
    const ip_image *decoded = &batch->decodings[index].target;
    if (!ip_image_allocate(image, decoded->shape, arena, error))
        return false;
    ip_gpu_copy_down(&batch->queue, image->pixels, decoded->pixels, ip_image_bytes(decoded->shape));
    return ip_gpu_wait(&batch->queue, error);
}
