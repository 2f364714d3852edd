// Running the GPU's PNG encoder outside the executor, for its test and its benchmark.
#pragma once

#include "gpu/codecs.h"
#include "pipeline/operation.h"

typedef struct png_gpu_batch {
    ip_gpu_queue queue;
    int count;
    ip_gpu_encoding encodings[IP_MAX_BATCH];
    ip_gpu_outcome *outcomes; // pinned, as are the bodies
    uint8_t *bodies[IP_MAX_BATCH];
    size_t device_used, pinned_used; // before the encoder takes its own
} png_gpu_batch;

// Opens GPU 0 and uploads the images. The caller closes the queue.
bool png_gpu_load(png_gpu_batch *batch, const ip_image *images, int count, ip_error *error);

// Encodes, and waits for the outcomes. It may be repeated.
bool png_gpu_encode(png_gpu_batch *batch, ip_error *error);

bool png_gpu_download(png_gpu_batch *batch, ip_error *error);
