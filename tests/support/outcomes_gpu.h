// A queue for running a GPU codec outside the executor, and the outcomes of its images.
#pragma once

#include "gpu/codecs.h"

typedef struct gpu_outcomes {
    ip_gpu_outcome *device, *host;
} gpu_outcomes;

// Opens GPU 0 with exactly `need` beside the outcomes, and takes those.
bool open_with_outcomes(ip_gpu_queue *queue, ip_gpu_need need, int count, gpu_outcomes *outcomes, ip_error *error);
