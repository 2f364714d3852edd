#include "gpu/batch.h"

static size_t outcome_bytes(const ip_batch *batch) {
    return (size_t)batch->count * sizeof(ip_gpu_outcome);
}

static bool gathers(const ip_batch *batch) {
    return batch->count > 1 && !batch->lane->tensor;
}

ip_gpu_need ip_batch_overhead(const ip_batch *batch) {
    // The first image may have counted on constants and scratch that went with an earlier part of the lane's images.
    ip_gpu_need first = ip_gpu_stages_need(batch->images->plan), again = ip_gpu_stages_need_again(batch->images->plan);
    size_t mirrored = first.pinned_bytes - again.pinned_bytes + ip_gpu_rounded(outcome_bytes(batch));
    size_t scratch = ip_gpu_stages_scratch(batch->images->plan);
    return (ip_gpu_need){mirrored + scratch + (gathers(batch) ? IP_GATHER_BYTES : 0), mirrored};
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
        ip_gpu_run *run = &lane->runs[i];
        run->plan = image->plan;
        if (image->decoder) {
            ip_shape shape = image->plan->source;
            run->source = ip_image_at(ip_gpu_take(&lane->queue, ip_image_bytes(shape)), shape);
        } else {
            run->source = image->decoded;
            run->source.pixels = device_inputs[i];
        }
    }
}

static void decode(const ip_batch *batch, const ip_gpu_decoder *decoder, uint8_t *const *device_inputs,
                   ip_gpu_outcome *outcomes) {
    ip_lane *lane = batch->lane;
    ip_gpu_decoding files[IP_MAX_BATCH];
    int count = 0;
    for (int i = 0; i < batch->count; i++) {
        const ip_lane_image *image = &batch->images[i];
        if (image->decoder && image->decoder == decoder)
            files[count++] = (ip_gpu_decoding){image->parsed, device_inputs[i], lane->runs[i].source, &outcomes[i]};
    }
    if (count == 0)
        return;
    ip_gpu_begin_phase(lane->timer, &lane->queue, "decode");
    decoder->enqueue(&lane->queue, files, count);
    ip_gpu_end_phase(lane->timer, &lane->queue);
}

static bool encode_alike(const ip_encode_options *a, const ip_encode_options *b) {
    return a->format == b->format && a->quality == b->quality && a->subsampling == b->subsampling &&
           a->progressive == b->progressive && a->png_level == b->png_level;
}

// One call for the images from `first` on that have its options.
static void encode_like(const ip_batch *batch, int first, ip_gpu_outcome *outcomes, bool *taken) {
    ip_lane *lane = batch->lane;
    ip_gpu_encoding pictures[IP_MAX_BATCH];
    ip_encode_options options = ip_work_encode_options(lane->options.shop, &batch->images[first].work);
    int count = 0;
    for (int i = first; i < batch->count; i++) {
        ip_lane_image *image = &batch->images[i];
        ip_encode_options own = ip_work_encode_options(lane->options.shop, &image->work);
        if (!image->encoder || !encode_alike(&own, &options))
            continue;
        ip_gpu_encoding *picture = &pictures[count++];
        *picture =
            (ip_gpu_encoding){lane->runs[i].target, ip_gpu_take(&lane->queue, image->room), image->room, &outcomes[i]};
        picture->source.shape = ip_work_picture_shape(&image->work, image->work.shape);
        image->body = picture->body;
        taken[i] = true;
    }
    ip_gpu_begin_phase(lane->timer, &lane->queue, "encode");
    batch->images[first].encoder->enqueue(&lane->queue, &options, pictures, count);
    ip_gpu_end_phase(lane->timer, &lane->queue);
}

static void encode(const ip_batch *batch, ip_gpu_outcome *outcomes) {
    bool taken[IP_MAX_BATCH] = {false};
    for (int i = 0; i < batch->count; i++)
        if (batch->images[i].encoder && !taken[i])
            encode_like(batch, i, outcomes, taken);
}

void ip_batch_enqueue(ip_batch *batch) {
    ip_lane *lane = batch->lane;
    ip_gpu_queue *queue = &lane->queue;
    ip_gpu_outcome *outcomes = ip_gpu_take(queue, outcome_bytes(batch));
    ip_gpu_outcome *host_outcomes = ip_gpu_take_pinned(queue, outcome_bytes(batch));
    batch->outcomes = host_outcomes;
    batch->gathered = gathers(batch) ? ip_gpu_take(queue, IP_GATHER_BYTES) : NULL;

    uint8_t *device_inputs[IP_MAX_BATCH];
    ip_gpu_begin_phase(lane->timer, queue, "upload");
    upload(batch, device_inputs);
    ip_gpu_end_phase(lane->timer, queue);
    ip_gpu_clear(queue, outcomes, outcome_bytes(batch));
    place_sources(batch, device_inputs);
    for (const ip_gpu_codec *codec = ip_gpu_codecs; codec->format; codec++)
        decode(batch, codec->decoder, device_inputs, outcomes);
    ip_gpu_run_stages(queue, lane->runs, batch->count, lane->timer);
    encode(batch, outcomes);
    ip_gpu_fetch(queue, host_outcomes, outcomes, outcome_bytes(batch));
}
