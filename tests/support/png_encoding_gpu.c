#include "support/png_encoding_gpu.h"

#include "support/fill_gpu.h"
#include "support/outcomes_gpu.h"

static const ip_encode_options fast = {.format = IP_FORMAT_PNG, .png_level = IP_PNG_FAST};

bool png_gpu_load(png_gpu_batch *batch, const ip_image *images, int count, ip_error *error) {
    ip_gpu_need total = {0, 0};
    batch->count = count;
    for (int i = 0; i < count; i++) {
        ip_gpu_need need = {0, 0};
        if (!ip_gpu_png_encoder.accepts(images[i].shape, &fast, &batch->encodings[i].room, &need))
            return ip_fail(error, IP_ERROR_DEVICE, "the encoder refuses image %d", i);
        size_t room = ip_gpu_rounded(batch->encodings[i].room);
        total.device_bytes += need.device_bytes + room + ip_gpu_rounded(ip_image_bytes(images[i].shape));
        total.pinned_bytes += need.pinned_bytes + room;
    }
    ip_gpu_queue *queue = &batch->queue;
    gpu_outcomes outcomes;
    if (!open_with_outcomes(queue, total, count, &outcomes, error))
        return false;
    batch->outcomes = outcomes.host;
    for (int i = 0; i < count; i++) {
        ip_gpu_encoding *encoding = &batch->encodings[i];
        size_t bytes = ip_image_bytes(images[i].shape);
        encoding->source = ip_image_at(ip_gpu_take(queue, bytes), images[i].shape);
        encoding->body = ip_gpu_take(queue, encoding->room);
        encoding->outcome = outcomes.device + i;
        batch->bodies[i] = ip_gpu_take_pinned(queue, encoding->room);
        ip_gpu_copy_up(queue, encoding->source.pixels, images[i].pixels, bytes);
    }
    batch->device_used = queue->device_memory.used;
    batch->pinned_used = queue->pinned_memory.used;
    return ip_gpu_wait(queue, error);
}

bool png_gpu_encode(png_gpu_batch *batch, ip_error *error) {
    ip_gpu_queue *queue = &batch->queue;
    size_t outcome_bytes = (size_t)batch->count * sizeof(ip_gpu_outcome);
    queue->device_memory.used = batch->device_used;
    queue->pinned_memory.used = batch->pinned_used;
    fill_on_gpu(queue, batch->encodings[0].outcome, 0, outcome_bytes);
    ip_gpu_png_encoder.enqueue(queue, &fast, batch->encodings, batch->count);
    ip_gpu_copy_down(queue, batch->outcomes, batch->encodings[0].outcome, outcome_bytes);
    return ip_gpu_wait(queue, error);
}

bool png_gpu_download(png_gpu_batch *batch, ip_error *error) {
    for (int i = 0; i < batch->count; i++)
        ip_gpu_copy_down(&batch->queue, batch->bodies[i], batch->encodings[i].body, batch->outcomes[i].body_size);
    return ip_gpu_wait(&batch->queue, error);
}
