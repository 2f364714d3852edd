#include "parity/gpu_decoder_trials.h"

#include "support/fill_gpu.h"
#include "support/test.h"

#include <stdio.h>

enum { GUARD_BYTES = 256, GUARD_VALUE = 0xA5, BATCH_BYTES = 64 << 20 };

static const ip_decode_options OPTIONS = {.max_pixels = 20000000};

decoder_trials *start_trials(const ip_gpu_decoder *decoder, reference_decoder *reference) {
    require_gpu();
    decoder_trials *trials = calloc(1, sizeof *trials);
    trials->decoder = decoder;
    trials->reference = reference;
    ip_error error;
    assert_succeeds(ip_gpu_queue_open(&trials->queue, 0, &error), error);
    return trials;
}

static size_t guarded_bytes(const decoder_trial *trial) {
    return ip_image_bytes(trial->decoding.target.shape) + 2 * (size_t)GUARD_BYTES;
}

static int expected_sample(const ip_image *reference, int channels, int index, int y) {
    if (channels == reference->shape.channels)
        return ip_row(reference, y)[index];
    const uint8_t *pixel = ip_row(reference, y) + 3 * (size_t)index;
    return (19595 * pixel[0] + 38470 * pixel[1] + 7471 * pixel[2] + 32768) >> 16;
}

static void compare_pixels(const decoder_trial *trial, const ip_image *result, const ip_image *reference) {
    int channels = result->shape.channels, row_bytes = ip_row_bytes(result->shape);
    for (int y = 0; y < result->shape.height; y++) {
        if (channels == reference->shape.channels && memcmp(ip_row(result, y), ip_row(reference, y), row_bytes) == 0)
            continue;
        for (int i = 0; i < row_bytes; i++)
            if (ip_row(result, y)[i] != expected_sample(reference, channels, i, y))
                fail_msg("%s: channel %d of %d at %d,%d is %d, not %d", trial->name, i % channels, channels,
                         i / channels, y, ip_row(result, y)[i], expected_sample(reference, channels, i, y));
    }
}

static void check_pixels(decoder_trials *trials, const decoder_trial *trial, const ip_image *result) {
    ip_arena *arena = &trials->arena;
    ip_image reference;
    if (!trials->reference(trial->file, arena, &reference))
        fail_msg("%s: the GPU decoded what the library finds fault with", trial->name);
    assert_true(ip_same_shape(reference.shape, trial->header.shape));
    compare_pixels(trial, result, &reference);

    ip_header header = trial->header;
    ip_error error;
    if (!ip_decode(trial->file, &OPTIONS, arena, &header, &reference, &error))
        fail_msg("%s: the GPU decoded it, but the CPU says: %s", trial->name, error.message);
    assert_int_equal(header.notes, trial->header.notes);
    compare_pixels(trial, result, &reference);
}

static void check_trial(decoder_trials *trials, const decoder_trial *trial, const uint8_t *guarded, bool rejected) {
    for (size_t i = 0; i < GUARD_BYTES; i++)
        if (guarded[i] != GUARD_VALUE || guarded[guarded_bytes(trial) - 1 - i] != GUARD_VALUE)
            fail_msg("%s: a guard byte was overwritten", trial->name);
    if (trial->path == (rejected ? PATH_GPU : PATH_CPU))
        fail_msg("%s: the GPU %s it", trial->name, rejected ? "rejected" : "decoded");
    if (rejected)
        return;
    ip_image result = ip_image_at((void *)(guarded + GUARD_BYTES), trial->decoding.target.shape);
    check_pixels(trials, trial, &result);
    trials->decoded++;
}

static ip_gpu_decoding upload(ip_gpu_queue *queue, const decoder_trial *trial, ip_gpu_outcome *outcome) {
    ip_gpu_decoding decoding = trial->decoding;
    uint8_t *file = ip_gpu_take(queue, trial->file.size), *guarded = ip_gpu_take(queue, guarded_bytes(trial));
    ip_gpu_copy_up(queue, file, trial->file.data, trial->file.size);
    fill_on_gpu(queue, guarded, GUARD_VALUE, guarded_bytes(trial));
    decoding.device_file = file;
    decoding.target.pixels = guarded + GUARD_BYTES;
    decoding.outcome = outcome;
    return decoding;
}

static void run_batch(decoder_trials *trials) {
    ip_gpu_queue *queue = &trials->queue;
    ip_gpu_outcome outcomes[IP_MAX_BATCH];
    ip_gpu_decoding decodings[IP_MAX_BATCH];
    uint8_t *results[IP_MAX_BATCH];
    int count = trials->count;
    ip_error error;
    trials->need.device_bytes += ip_gpu_rounded(sizeof outcomes);
    assert_succeeds(ip_gpu_reserve(queue, trials->need, &error), error);
    ip_gpu_outcome *device_outcomes = ip_gpu_take(queue, sizeof outcomes);
    fill_on_gpu(queue, device_outcomes, 0, sizeof outcomes);
    for (int i = 0; i < count; i++)
        decodings[i] = upload(queue, &trials->waiting[i], device_outcomes + i);
    trials->decoder->enqueue(queue, decodings, count);
    assert_true(queue->device_memory.used <= trials->need.device_bytes);
    assert_true(queue->pinned_memory.used <= trials->need.pinned_bytes);
    ip_gpu_copy_down(queue, outcomes, device_outcomes, sizeof outcomes);
    for (int i = 0; i < count; i++) {
        size_t size = guarded_bytes(&trials->waiting[i]);
        results[i] = ip_arena_take(&trials->arena, size);
        ip_gpu_copy_down(queue, results[i], decodings[i].target.pixels - GUARD_BYTES, size);
    }
    assert_succeeds(ip_gpu_wait(queue, &error), error);
    for (int i = 0; i < count; i++)
        check_trial(trials, &trials->waiting[i], results[i], outcomes[i].decoder_rejected);
    trials->count = 0;
    trials->need = (ip_gpu_need){0};
    ip_arena_reset(&trials->arena);
}

void add_trial(decoder_trials *trials, ip_bytes file, decoder_path path, bool to_gray, const char *format, ...) {
    decoder_trial *trial = &trials->waiting[trials->count];
    *trial = (decoder_trial){.file = file, .path = path};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(trial->name, sizeof trial->name, format, arguments);
    va_end(arguments);

    ip_error error;
    ip_gpu_need need = {0, 0};
    if (ip_read_header(file, &OPTIONS, &trials->arena, &trial->header, &error))
        trial->decoding.parsed = trials->decoder->accepts(file, &trial->header, &trials->arena, &need);
    if (!trial->decoding.parsed) {
        if (path == PATH_GPU)
            fail_msg("%s: the GPU did not take it", trial->name);
        return;
    }
    ip_shape shape = trial->header.shape;
    shape.channels = to_gray ? 1 : shape.channels;
    trial->decoding.target = ip_image_at(NULL, shape);
    trials->need.device_bytes += need.device_bytes + ip_gpu_rounded(file.size) + ip_gpu_rounded(guarded_bytes(trial));
    trials->need.pinned_bytes += need.pinned_bytes;
    if (++trials->count == IP_MAX_BATCH || trials->need.device_bytes > BATCH_BYTES)
        run_batch(trials);
}

int finish_trials(decoder_trials *trials) {
    run_batch(trials);
    int decoded = trials->decoded;
    ip_gpu_queue_close(&trials->queue);
    ip_arena_free(&trials->arena);
    free(trials);
    return decoded;
}
