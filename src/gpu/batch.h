// What the files of a lane share: lane.c collects a batch, batch.c enqueues it, and download.c or entries.c takes its
// results to where they belong.
#pragma once

#include "gpu/codec_table.h"
#include "gpu/lane_options.h"
#include "gpu/stages.h"
#include "gpu/tensor.h"
#include "gpu/timer.h"

IP_BEGIN_C

typedef struct ip_lane_image {
    ip_work work;
    ip_bytes upload;               // the file, or the pixels that the CPU decoded
    ip_image decoded;              // on the host; without pixels when the GPU decodes
    const ip_gpu_decoder *decoder; // NULL when the CPU decoded it
    const void *parsed;            // for that decoder
    const ip_plan *plan;
    const ip_gpu_encoder *encoder; // NULL: the pixels come down, if there is an output
    size_t room;
    ip_gpu_need need;    // its plan's constants count only where the image before it has another plan
    const uint8_t *body; // where the encoder writes, on the device
} ip_lane_image;

struct ip_lane {
    ip_lane_options options;
    ip_gpu_queue queue;
    ip_gpu_region staging;          // inputs from the start; results come down into the rest
    ip_gpu_region outgrown_staging; // unpinning would stall every stream
    int cramped_batches;
    ip_gpu_timer timer_events, *timer;
    ip_lane_image images[IP_MAX_BATCH];
    int count, handed_over;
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
    const ip_gpu_outcome *outcomes; // in pinned memory, complete after the wait
    uint8_t *gathered;              // device memory in which small results are put side by side
} ip_batch;

enum { IP_GATHER_BYTES = 8 << 20 };

// What a batch takes from the queue beside its images' needs.
ip_gpu_need ip_batch_overhead(const ip_batch *batch);

// Upload, decoding, stages and encoding; then the outcomes and measurements start down.
void ip_batch_enqueue(ip_batch *batch);

// Waits for that, brings the results down and hands each work over.
bool ip_batch_deliver(const ip_batch *batch, ip_error *error);

// Whether a GPU codec left the image to the CPU. Only after the wait.
static inline bool ip_batch_rejected(const ip_batch *batch, int index) {
    return batch->outcomes[index].decoder_rejected || batch->outcomes[index].encoder_rejected;
}

// Enqueues the copies of a finished batch's results into the lane's tensor.
void ip_batch_store(const ip_batch *batch);

// Copies pieces of device memory, each aligned to 16 bytes and rounded up to that, one behind the other.
void ip_gpu_gather(ip_gpu_queue *queue, const ip_bytes *pieces, int count, uint8_t *gathered);

IP_END_C
