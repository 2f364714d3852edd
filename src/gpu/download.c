// The second step of a batch. Only now does the host know how long each result is, so it can copy just those bytes.
#include "core/clock.h"
#include "gpu/batch.h"
#include "work/outputs.h"
#include "work/smallest.h"

enum { PIECE_ALIGNMENT = 16 };

// Below this size a copy costs more to enqueue than to run.
enum { SMALL_RESULT = 256 << 10 };

static bool wait_for_stream(ip_lane *lane, ip_error *error) {
    ip_timings *timings = &lane->options.shop->timings;
    double start = ip_now();
    if (!ip_gpu_wait(&lane->queue, error))
        return false;
    ip_timings_add(timings, "wait for the GPU", false, ip_now() - start);
    ip_gpu_timer_collect(lane->timer, timings);
    return true;
}

bool ip_batch_wait(const ip_batch *batch, ip_error *error) {
    if (!wait_for_stream(batch->lane, error))
        return false;
    for (ip_lane_image *image = batch->images; image < batch->images + batch->count; image++) {
        const ip_gpu_outcome *outcomes = &batch->outcomes[ip_batch_place(batch, image->outputs)];
        for (int i = 0; i < image->output_count; i++)
            image->rejected |= outcomes[i].decoder_rejected || outcomes[i].encoder_rejected;
    }
    return true;
}

static ip_bytes result_on_device(const ip_batch *batch, const ip_lane_image *image, const ip_lane_output *output) {
    if (image->rejected || output->work->error.kind || output->work->output_format == IP_FORMAT_NONE ||
        batch->lane->tensor)
        return (ip_bytes){NULL, 0};
    if (output->encoder)
        return (ip_bytes){output->body, batch->outcomes[ip_batch_place(batch, output)].body_size};
    return (ip_bytes){output->result->pixels, output->result->stride * (size_t)ip_row_count(output->result->shape)};
}

static void copy_down(const ip_batch *batch, const ip_bytes *results, int count, size_t total, uint8_t *host) {
    ip_lane *lane = batch->lane;
    ip_gpu_begin_phase(lane->timer, &lane->queue, "download");
    if (count > 1 && total <= IP_GATHER_BYTES && total / (size_t)count < SMALL_RESULT) {
        ip_gpu_gather(&lane->queue, results, count, batch->gathered);
        ip_gpu_copy_down(&lane->queue, host, batch->gathered, total);
    } else {
        for (int i = 0; i < count; host += ip_round_up(results[i++].size, PIECE_ALIGNMENT))
            ip_gpu_copy_down(&lane->queue, host, results[i].data, results[i].size);
    }
    ip_gpu_end_phase(lane->timer, &lane->queue);
}

static void frame_body(ip_workshop *shop, const ip_lane_output *output, ip_bytes body) {
    ip_work *work = output->work;
    ip_shape picture = ip_work_picture_shape(work, work->shape);
    ip_encode_options options = ip_work_encode_options(shop, work);
    ip_metadata metadata;
    work->output.body = body;
    work->ran.encode = IP_RAN_ON_GPU;
    if (ip_work_output_metadata(shop, work, picture, &metadata) &&
        output->encoder->frame(picture, &metadata, &options, &shop->scratch, &work->output, &work->error) &&
        ip_append_trailer(&work->output, metadata.trailer, &shop->scratch, &work->error))
        ip_keep_smallest(shop->recipe, work, &options, &shop->scratch);
}

static void finish_output(const ip_lane *lane, const ip_lane_output *output, uint8_t *result, size_t size) {
    if (output->work->error.kind)
        return;
    if (size && !result)
        (void)ip_fail_memory(&output->work->error);
    else if (output->encoder)
        frame_body(lane->options.shop, output, (ip_bytes){result, size});
    else if (!lane->tensor)
        ip_work_encode(lane->options.shop, output->work,
                       &(ip_image){result, output->result->stride, output->result->shape, 0});
}

// Of an image's results, one behind the other.
static size_t size_on_host(const ip_batch *batch, const ip_lane_image *image) {
    size_t size = 0;
    for (int i = 0; i < image->output_count; i++)
        size += ip_round_up(result_on_device(batch, image, &image->outputs[i]).size, PIECE_ALIGNMENT);
    return size;
}

// Moves `host`, which is NULL for want of memory, past the image's results.
static bool hand_over(const ip_batch *batch, ip_lane_image *image, uint8_t **host, ip_error *error) {
    const ip_lane_options *options = &batch->lane->options;
    batch->lane->handed_over++;
    if (image->rejected)
        return options->redo_on_cpu(options->user, &image->work, error);
    for (int i = 0; i < image->output_count; i++) {
        size_t size = result_on_device(batch, image, &image->outputs[i]).size;
        finish_output(batch->lane, &image->outputs[i], *host, size);
        *host = *host ? *host + ip_round_up(size, PIECE_ALIGNMENT) : NULL;
    }
    return options->deliver(options->user, &image->work, error);
}

// As many images from `next` on as fit the free pinned memory. One that is too large alone goes to pageable memory.
static bool deliver_some(const ip_batch *batch, int *next, ip_error *error) {
    ip_lane *lane = batch->lane;
    size_t room = lane->staging.capacity - lane->staging.used, total = 0;
    ip_bytes results[IP_MAX_BATCH];
    int first = *next, count = 0;
    for (; *next < batch->count; ++*next) {
        const ip_lane_image *image = &batch->images[*next];
        size_t size = size_on_host(batch, image);
        if (count > 0 && total + size > room)
            break;
        total += size;
        for (int i = 0; i < image->output_count; i++)
            results[count++] = result_on_device(batch, image, &image->outputs[i]);
    }

    lane->overflows += total > room;
    uint8_t *host =
        total <= room ? lane->staging.base + lane->staging.used : ip_arena_take(&lane->options.shop->scratch, total);
    if (total && host) {
        copy_down(batch, results, count, total, host);
        if (!wait_for_stream(lane, error))
            return false;
    }
    for (int i = first; i < *next; i++)
        if (!hand_over(batch, &batch->images[i], &host, error))
            return false;
    return true;
}

static void judge(const ip_batch *batch) {
    for (ip_lane_image *image = batch->images; image < batch->images + batch->count; image++)
        for (const ip_lane_part *part = image->parts; part && !image->rejected; part = part->next)
            ip_outputs_judge(&image->work, part->run.plan, part->run.measurements);
}

bool ip_batch_deliver(const ip_batch *batch, ip_error *error) {
    bool going = ip_batch_wait(batch, error);
    if (going)
        judge(batch);
    if (going && batch->lane->tensor)
        ip_batch_store(batch);
    for (int next = 0; going && next < batch->count;)
        going = deliver_some(batch, &next, error);
    return going;
}
