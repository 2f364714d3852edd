#include "gpu/batch.h"

static size_t outcome_bytes(const ip_batch *batch) {
    return (size_t)ip_batch_output_count(batch) * sizeof(ip_gpu_outcome);
}

ip_gpu_need ip_batch_need(const ip_batch *batch) {
    size_t mirrored = ip_gpu_rounded(outcome_bytes(batch));
    ip_gpu_need need = {mirrored, mirrored};
    for (int i = 0; i < batch->count; i++)
        ip_gpu_add_need(&need, batch->images[i].need);
    // The first image may have counted on what went with an earlier batch of the lane's images.
    for (const ip_lane_part *part = batch->images->parts; batch->images->shares_plans && part; part = part->next) {
        ip_gpu_need first = ip_gpu_stages_need(part->run.plan), again = ip_gpu_stages_need_again(part->run.plan);
        ip_gpu_add_need(
            &need, (ip_gpu_need){first.device_bytes - again.device_bytes, first.pinned_bytes - again.pinned_bytes});
    }
    return need;
}

// Inputs that lie side by side on the host go up in one copy.
static void upload(const ip_batch *batch, uint8_t **device_inputs) {
    ip_gpu_queue *queue = &batch->lane->queue;
    const ip_gpu_region *staging = &batch->lane->staging;
    for (int first = 0, end; first < batch->count; first = end) {
        ip_bytes run = batch->images[first].upload;
        bool pinned = (uintptr_t)run.data - (uintptr_t)staging->base < staging->capacity;
        for (end = first + 1; pinned && !queue->checked && end < batch->count; end++) {
            ip_bytes next = batch->images[end].upload;
            if (next.data != run.data + ip_gpu_rounded(run.size))
                break;
            run.size = ip_gpu_rounded(run.size) + next.size;
        }
        uint8_t *device = ip_gpu_take(queue, run.size);
        ip_gpu_copy_up(queue, device, run.data, run.size);
        for (int i = first; i < end; i++)
            device_inputs[i] = device + (batch->images[i].upload.data - run.data);
    }
}

static void place_sources(const ip_batch *batch, uint8_t *const *device_inputs) {
    ip_lane *lane = batch->lane;
    for (int i = 0; i < batch->count; i++) {
        const ip_lane_image *image = &batch->images[i];
        ip_gpu_run *run = &image->parts->run;
        if (image->decoder) {
            ip_shape shape = run->plan->source;
            run->source = ip_image_at(ip_gpu_take(&lane->queue, ip_image_bytes(shape)), shape);
        } else {
            run->source = image->decoded;
            run->source.pixels = device_inputs[i];
        }
    }
}

// One call for the images from `first` on that have its decoder.
static void decode_like(const ip_batch *batch, int first, uint8_t *const *device_inputs, ip_gpu_outcome *outcomes,
                        bool *taken) {
    ip_lane *lane = batch->lane;
    const ip_gpu_decoder *decoder = batch->images[first].decoder;
    ip_gpu_decoding files[IP_MAX_BATCH];
    int count = 0;
    for (int i = first; i < batch->count; i++) {
        const ip_lane_image *image = &batch->images[i];
        if (image->decoder != decoder)
            continue;
        files[count++] = (ip_gpu_decoding){image->parsed, device_inputs[i], image->parts->run.source,
                                           &outcomes[ip_batch_place(batch, image->outputs)]};
        taken[i] = true;
    }
    ip_gpu_begin_phase(lane->timer, &lane->queue, "decode");
    decoder->enqueue(&lane->queue, files, count);
    ip_gpu_end_phase(lane->timer, &lane->queue);
}

static void decode(const ip_batch *batch, uint8_t *const *device_inputs, ip_gpu_outcome *outcomes) {
    bool taken[IP_MAX_BATCH] = {false};
    for (int i = 0; i < batch->count; i++)
        if (batch->images[i].decoder && !taken[i])
            decode_like(batch, i, device_inputs, outcomes, taken);
}

// One call for the outputs from `first` on that have its options.
static void encode_like(const ip_batch *batch, int first, ip_gpu_outcome *outcomes, bool *taken) {
    ip_lane *lane = batch->lane;
    ip_lane_output *outputs = batch->images->outputs;
    ip_gpu_encoding pictures[IP_MAX_BATCH];
    ip_encode_options options = ip_work_encode_options(lane->options.shop, outputs[first].work);
    int count = 0;
    for (int i = first, end = ip_batch_output_count(batch); i < end; i++) {
        ip_lane_output *output = &outputs[i];
        ip_encode_options own = ip_work_encode_options(lane->options.shop, output->work);
        if (!output->encoder || !ip_encode_alike(&own, &options))
            continue;
        ip_gpu_encoding *picture = &pictures[count++];
        *picture =
            (ip_gpu_encoding){*output->result, ip_gpu_take(&lane->queue, output->room), output->room, &outcomes[i]};
        picture->source.shape = ip_work_picture_shape(output->work, output->work->shape);
        output->body = picture->body;
        taken[i] = true;
    }
    ip_gpu_begin_phase(lane->timer, &lane->queue, "encode");
    outputs[first].encoder->enqueue(&lane->queue, &options, pictures, count);
    ip_gpu_end_phase(lane->timer, &lane->queue);
}

static void encode(const ip_batch *batch, ip_gpu_outcome *outcomes) {
    bool taken[IP_MAX_BATCH] = {false};
    for (int i = 0, end = ip_batch_output_count(batch); i < end; i++)
        if (batch->images->outputs[i].encoder && !taken[i])
            encode_like(batch, i, outcomes, taken);
}

// Enqueues the parts whose sources are on their way, if there are any. They lead to different outputs, so they fit.
static bool run_wave(const ip_batch *batch, int wave) {
    ip_lane *lane = batch->lane;
    ip_lane_part *parts[IP_MAX_BATCH];
    int count = 0;
    for (int i = 0; i < batch->count; i++) {
        for (ip_lane_part *part = batch->images[i].parts; part; part = part->next) {
            const ip_lane_part *parent = part->parent;
            if (part->wave || (parent && (parent->wave == 0 || parent->wave == wave)))
                continue;
            part->wave = wave;
            part->run.source = parent ? parent->run.target : part->run.source;
            lane->runs[count] = part->run;
            parts[count++] = part;
        }
    }
    if (count > 0)
        ip_gpu_run_stages(&lane->queue, lane->runs, count, lane->timer);
    for (int i = 0; i < count; i++)
        parts[i]->run = lane->runs[i];
    return count > 0;
}

static bool is_paused(const ip_batch *batch) {
    for (const ip_lane_image *image = batch->images; image < batch->images + batch->count; image++)
        for (const ip_lane_part *part = image->parts; part && !image->rejected; part = part->next)
            if (part->waits)
                return true;
    return false;
}

// What was measured of a rejected image means nothing.
static void resume(const ip_batch *batch) {
    for (ip_lane_image *image = batch->images; image < batch->images + batch->count; image++) {
        image->guessed = (ip_gpu_need){0, 0};
        for (ip_lane_part *part = image->parts; part && !image->rejected; part = part->next)
            if (part->wave && part->waits)
                ip_lane_resume_part(batch->lane, image, part);
    }
}

static void forget_waves(const ip_batch *batch) {
    for (int i = 0; i < batch->count; i++)
        for (ip_lane_part *part = batch->images[i].parts; part; part = part->next)
            part->wave = 0;
}

ip_batch_start ip_batch_enqueue(ip_batch *batch, ip_error *error) {
    ip_lane *lane = batch->lane;
    ip_gpu_queue *queue = &lane->queue;
    ip_gpu_outcome *outcomes = ip_gpu_take(queue, outcome_bytes(batch));
    ip_gpu_outcome *host_outcomes = ip_gpu_take_pinned(queue, outcome_bytes(batch));
    batch->outcomes = host_outcomes;

    uint8_t *device_inputs[IP_MAX_BATCH];
    ip_gpu_begin_phase(lane->timer, queue, "upload");
    upload(batch, device_inputs);
    ip_gpu_end_phase(lane->timer, queue);
    ip_gpu_clear(queue, outcomes, outcome_bytes(batch));
    place_sources(batch, device_inputs);
    decode(batch, device_inputs, outcomes);
    for (int wave = 1;; wave++) {
        if (run_wave(batch, wave))
            continue;
        if (!is_paused(batch))
            break;
        ip_gpu_fetch(queue, host_outcomes, outcomes, outcome_bytes(batch));
        if (!ip_batch_wait(batch, error))
            return IP_BATCH_FAILED;
        resume(batch);
        if (!ip_gpu_reserve_more(queue, ip_batch_need(batch))) {
            forget_waves(batch);
            return IP_BATCH_OUTGREW_ROOM;
        }
    }
    encode(batch, outcomes);
    ip_gpu_fetch(queue, host_outcomes, outcomes, outcome_bytes(batch));
    ip_batch_gather(batch, outcomes);
    return IP_BATCH_ENQUEUED;
}
