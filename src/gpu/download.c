// The second step of a batch. Only now does the host know how long each result is, so it can copy just those bytes.
#include "core/clock.h"
#include "gpu/batch.h"

#include <string.h>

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

static ip_bytes result_on_device(const ip_batch *batch, int index) {
    const ip_lane_image *image = &batch->images[index];
    const ip_image *pixels = &batch->lane->runs[index].target;
    if (ip_batch_rejected(batch, index) || image->work.error.kind || image->work.output_format == IP_FORMAT_NONE ||
        batch->lane->tensor)
        return (ip_bytes){NULL, 0};
    if (image->encoder)
        return (ip_bytes){image->body, batch->outcomes[index].body_size};
    return (ip_bytes){pixels->pixels, pixels->stride * (size_t)ip_row_count(pixels->shape)};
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

static void frame_body(ip_workshop *shop, ip_lane_image *image, ip_bytes body) {
    ip_work *work = &image->work;
    ip_shape picture = ip_work_picture_shape(work, work->shape);
    ip_encode_options options = ip_work_encode_options(shop, work);
    ip_metadata metadata;
    work->output.body = body;
    work->ran.encode = IP_RAN_ON_GPU;
    if (ip_work_output_metadata(shop, work, picture, &metadata) &&
        image->encoder->frame(picture, &metadata, &options, &shop->scratch, &work->output, &work->error))
        ip_append_trailer(&work->output, metadata.trailer, &shop->scratch, &work->error);
}

static bool hand_over(const ip_batch *batch, int index, uint8_t *result, size_t size, ip_error *error) {
    const ip_lane_options *options = &batch->lane->options;
    const ip_gpu_run *run = &batch->lane->runs[index];
    ip_lane_image *image = &batch->images[index];
    batch->lane->handed_over++;
    if (ip_batch_rejected(batch, index))
        return options->redo_on_cpu(options->user, &image->work, error);

    if (image->work.error.kind)
        return options->deliver(options->user, &image->work, error);
    if (size && !result)
        (void)ip_fail_memory(&image->work.error);
    else if (image->encoder)
        frame_body(options->shop, image, (ip_bytes){result, size});
    else if (!batch->lane->tensor)
        ip_work_encode(options->shop, &image->work, &(ip_image){result, run->target.stride, run->target.shape, 0});
    return options->deliver(options->user, &image->work, error);
}

// As many results from `first` on as fit the free pinned memory. One that is too large alone goes to pageable memory.
static bool deliver_some(const ip_batch *batch, int *next, ip_error *error) {
    ip_lane *lane = batch->lane;
    size_t room = lane->staging.capacity - lane->staging.used, total = 0;
    ip_bytes results[IP_MAX_BATCH];
    int first = *next, count = 0;
    for (; first + count < batch->count; count++) {
        results[count] = result_on_device(batch, first + count);
        size_t size = ip_round_up(results[count].size, PIECE_ALIGNMENT);
        if (count > 0 && total + size > room)
            break;
        total += size;
    }
    *next += count;

    uint8_t *host =
        total <= room ? lane->staging.base + lane->staging.used : ip_arena_take(&lane->options.shop->scratch, total);
    if (total && host) {
        copy_down(batch, results, count, total, host);
        if (!wait_for_stream(lane, error))
            return false;
    }
    size_t offset = 0;
    for (int i = 0; i < count; offset += ip_round_up(results[i++].size, PIECE_ALIGNMENT))
        if (!hand_over(batch, first + i, host ? host + offset : NULL, results[i].size, error))
            return false;
    return true;
}

static void judge(const ip_batch *batch) {
    for (int i = 0; i < batch->count; i++) {
        if (ip_batch_rejected(batch, i))
            continue;
        const ip_gpu_run *run = &batch->lane->runs[i];
        ip_work *work = &batch->images[i].work;
        memcpy(work->measurements, run->measurements, sizeof run->measurements);
        ip_plan_judge(run->plan, run->measurements, &work->error);
    }
}

bool ip_batch_deliver(const ip_batch *batch, ip_error *error) {
    bool going = wait_for_stream(batch->lane, error);
    if (going)
        judge(batch);
    if (going && batch->lane->tensor)
        ip_batch_store(batch);
    for (int next = 0; going && next < batch->count;)
        going = deliver_some(batch, &next, error);
    return going;
}
