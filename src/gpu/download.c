// Brings the results of a batch to the host, and hands them over. Only the device knows how long each is, so large ones
// are copied in a second step.
#include "core/clock.h"
#include "gpu/batch.h"
#include "work/outputs.h"
#include "work/smallest.h"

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

// Without the size, where an encoder has yet to tell it.
static ip_bytes expected_on_device(const ip_lane *lane, const ip_lane_image *image, const ip_lane_output *output) {
    if (image->rejected || output->work->error.kind || output->work->output_format == IP_FORMAT_NONE || lane->tensor)
        return (ip_bytes){NULL, 0};
    if (output->encoder)
        return (ip_bytes){output->body, 0};
    return (ip_bytes){output->result->pixels, output->result->stride * (size_t)ip_row_count(output->result->shape)};
}

static ip_bytes result_on_device(const ip_batch *batch, const ip_lane_image *image, const ip_lane_output *output) {
    ip_bytes result = expected_on_device(batch->lane, image, output);
    if (result.data && output->encoder)
        result.size = batch->outcomes[ip_batch_place(batch, output)].body_size;
    return result;
}

static size_t free_pinned_bytes(const ip_lane *lane) {
    return lane->staging.capacity - lane->staging.used;
}

static void add_piece(ip_gpu_pieces *pieces, const uint8_t *start, int32_t size) {
    pieces->starts[pieces->count] = start;
    pieces->sizes[pieces->count++] = size;
}

void ip_batch_gather(ip_batch *batch, const ip_gpu_outcome *device_outcomes) {
    ip_lane *lane = batch->lane;
    bool has_any = false;
    batch->results.count = 0;
    for (const ip_lane_image *image = batch->images; image < batch->images + batch->count; image++) {
        for (const ip_lane_output *output = image->outputs; output < image->outputs + image->output_count; output++) {
            ip_bytes result = expected_on_device(lane, image, output);
            int32_t size = (int32_t)ip_min_size(result.size, INT32_MAX); // far beyond any room
            add_piece(&batch->results, result.data, result.data && output->encoder ? IP_SIZE_OF_BODY : size);
            has_any |= result.data != NULL;
        }
    }
    if (!has_any) {
        batch->results.count = 0;
        return;
    }
    ip_gpu_begin_phase(lane->timer, &lane->queue, "download");
    ip_gpu_gather(&lane->queue, &batch->results, device_outcomes, &lane->staging);
    ip_gpu_end_phase(lane->timer, &lane->queue);
}

static bool find_gathered(const ip_batch *batch) {
    const ip_lane *lane = batch->lane;
    size_t total = 0;
    for (int i = 0; i < batch->results.count; i++)
        total += ip_gpu_piece_room(&batch->results, i, batch->outcomes);
    if (!ip_gpu_are_gathered(batch->results.count, total, free_pinned_bytes(lane)))
        return false;
    uint8_t *host = lane->staging.base + lane->staging.used;
    for (int i = 0; i < batch->results.count; host += ip_gpu_piece_room(&batch->results, i++, batch->outcomes))
        batch->images->outputs[i].on_host = host;
    return true;
}

static void copy_down(ip_lane *lane, const ip_lane_output *outputs, const ip_bytes *results, int count, size_t total) {
    ip_gpu_begin_phase(lane->timer, &lane->queue, "download");
    if (ip_gpu_are_gathered(count, total, free_pinned_bytes(lane))) {
        ip_gpu_pieces pieces = {0};
        for (int i = 0; i < count; i++)
            add_piece(&pieces, results[i].data, (int32_t)results[i].size);
        ip_gpu_gather(&lane->queue, &pieces, NULL, &lane->staging);
    } else {
        for (int i = 0; i < count; i++)
            ip_gpu_copy_down(&lane->queue, outputs[i].on_host, results[i].data, results[i].size);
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

static void finish_output(const ip_lane *lane, const ip_lane_output *output, size_t size) {
    uint8_t *result = output->on_host;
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
        size += ip_round_up(result_on_device(batch, image, &image->outputs[i]).size, IP_PIECE_ALIGNMENT);
    return size;
}

static bool hand_over(const ip_batch *batch, ip_lane_image *image, ip_error *error) {
    const ip_lane_options *options = &batch->lane->options;
    batch->lane->handed_over++;
    if (image->rejected)
        return options->redo_on_cpu(options->user, &image->work, error);
    for (int i = 0; i < image->output_count; i++)
        finish_output(batch->lane, &image->outputs[i], result_on_device(batch, image, &image->outputs[i]).size);
    return options->deliver(options->user, &image->work, error);
}

// As many images from `end` on as fit the free pinned memory. One that is too large alone goes to pageable memory.
static bool download_some(const ip_batch *batch, int *end, ip_error *error) {
    ip_lane *lane = batch->lane;
    size_t room = free_pinned_bytes(lane), total = 0;
    ip_lane_output *outputs = batch->images[*end].outputs;
    ip_bytes results[IP_MAX_BATCH];
    int count = 0;
    for (; *end < batch->count; ++*end) {
        const ip_lane_image *image = &batch->images[*end];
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
    for (size_t i = 0, offset = 0; i < (size_t)count; offset += ip_round_up(results[i++].size, IP_PIECE_ALIGNMENT))
        outputs[i].on_host = host ? host + offset : NULL;
    if (!total || !host)
        return true;
    copy_down(lane, outputs, results, count, total);
    return wait_for_stream(lane, error);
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
    int on_host = going && find_gathered(batch) ? batch->count : 0;
    for (int i = 0; going && i < batch->count; i++)
        going = (i < on_host || download_some(batch, &on_host, error)) && hand_over(batch, &batch->images[i], error);
    return going;
}
