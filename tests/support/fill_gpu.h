// Setting device memory, in the order of a queue's stream.
#pragma once

#include "gpu/queue.h"

#include <cuda_runtime_api.h>

static inline void fill_on_gpu(ip_gpu_queue *queue, void *device, int byte, size_t size) {
    if (size)
        ip_gpu_record(queue, cudaMemsetAsync(device, byte, size, (cudaStream_t)queue->stream));
}
