// What the files of a lane share: lane.c collects a batch, parts.c knows what is to be done for each image, batch.c
// enqueues that, and download.c or entries.c takes the results to where they belong.
#pragma once

#include "gpu/codec_table.h"
#include "gpu/gather.h"
#include "gpu/lane_options.h"
#include "gpu/stages.h"
#include "gpu/tensor.h"
#include "gpu/timer.h"

IP_BEGIN_C

// One plan of an image's tree.
typedef struct ip_lane_part {
    ip_gpu_run run;
    const struct ip_lane_part *parent; // whose result it starts from; NULL for the decoded image
    struct ip_lane_part *next;         // of the image, parents first
    int wave;                          // of the batch's launches, from 1; 0 until it is enqueued
    bool waits;                        // at a pause: the parts after it are not planned yet
} ip_lane_part;

typedef struct ip_lane_output {
    ip_work *work;
    const ip_image *result;        // on the device, once its last part is planned
    const ip_gpu_encoder *encoder; // NULL: the pixels come down, if there is a format
    size_t room;
    const uint8_t *body; // where the encoder writes, on the device
    uint8_t *on_host;    // where its result has come down to; NULL for want of memory
} ip_lane_output;

typedef struct ip_lane_image {
    ip_work work;
    ip_bytes upload;               // the file, or the pixels that the CPU decoded
    ip_image decoded;              // on the host; without pixels when the GPU decodes
    const ip_gpu_decoder *decoder; // NULL when the CPU decoded it
    const void *parsed;            // for that decoder
    ip_lane_part *parts;
    ip_lane_output *outputs; // among the lane's, after those of the image before
    int output_count;
    bool shares_plans; // with the image before it, which then brings their constants
    ip_gpu_need need;
    ip_gpu_need guessed; // beside that, for what follows its pauses
    bool rejected;       // a GPU codec left it to the CPU
} ip_lane_image;

struct ip_lane {
    ip_lane_options options;
    ip_gpu_queue queue;
    ip_gpu_region staging;          // inputs from the start; results come down into the rest
    ip_gpu_region outgrown_staging; // unpinning would stall every stream
    int cramped_batches, overflows;
    ip_gpu_timer timer_events, *timer;
    ip_lane_image images[IP_MAX_BATCH];
    int count, handed_over;
    ip_lane_output outputs[IP_MAX_BATCH];
    int output_count;
    double serial_seconds; // of its slowest file
    bool has_run;
    ip_gpu_loan loan;
    ip_gpu_tensor *tensor;
    bool writes_pending; // into a tensor
    ip_error failure;
    ip_gpu_need need;
    ip_gpu_run runs[IP_MAX_BATCH];
};

// Images of a lane that run together: all of them, unless the GPU is short of memory.
typedef struct ip_batch {
    ip_lane *lane;
    ip_lane_image *images;
    int count;
    const ip_gpu_outcome *outcomes; // by output, and an image's first has its decoder's; complete after the wait
    ip_gpu_pieces results;          // by output, for the kernel that may bring them all down; else none
} ip_batch;

// Its images' outputs lie in a row, from `images->outputs` on.
static inline int ip_batch_output_count(const ip_batch *batch) {
    const ip_lane_image *last = &batch->images[batch->count - 1];
    return (int)(last->outputs - batch->images->outputs) + last->output_count;
}

static inline int ip_batch_place(const ip_batch *batch, const ip_lane_output *output) {
    return (int)(output - batch->images->outputs);
}

// Lists the outputs of the image that the lane is adding, and its parts as far as they are known, with what they need.
// False without memory.
bool ip_lane_plan_image(ip_lane *lane, ip_lane_image *image, const ip_plan *plan);

// The same for what follows a part that waits, once its measurements are on the host.
void ip_lane_resume_part(ip_lane *lane, ip_lane_image *image, ip_lane_part *paused);

// What a batch takes from the queue for the parts that are planned.
ip_gpu_need ip_batch_need(const ip_batch *batch);

typedef enum ip_batch_start { IP_BATCH_ENQUEUED, IP_BATCH_OUTGREW_ROOM, IP_BATCH_FAILED } ip_batch_start;

// Upload, decoding, stages and encoding; then the outcomes and measurements start down. It waits for the stream at
// each pause. If what follows outgrows the queue's memory, the batch must begin again, and then knows what it needs.
ip_batch_start ip_batch_enqueue(ip_batch *batch, ip_error *error);

// Its last step. Small results then need no second wait.
void ip_batch_gather(ip_batch *batch, const ip_gpu_outcome *device_outcomes);

// Waits for the stream, and sees which images were rejected.
bool ip_batch_wait(const ip_batch *batch, ip_error *error);

// Waits for an enqueued batch, brings the results down and hands each work over.
bool ip_batch_deliver(const ip_batch *batch, ip_error *error);

// Enqueues the copies of a finished batch's results into the lane's tensor.
void ip_batch_store(const ip_batch *batch);

IP_END_C
