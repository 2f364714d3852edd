// The engine's sink for a caller's batch: a result for each image, with its bytes in memory or in a tensor.
#pragma once

#include "api/context.h"
#include "engine/feed.h"

#include <semaphore.h>

// Zeroed, it is closed.
typedef struct ip_batch_sink {
    const ip_recipe *recipe;
    imgpipe_delivery delivery;
    ip_image tensor; // its first entry
    ip_gpu_tensor *on_gpu;
    size_t count;
    struct ip_batch_slot *slots;
    atomic_size_t delivered;
    sem_t all_delivered;
} ip_batch_sink;

// `gpu` is the engine's, or -1.
bool ip_batch_sink_open(ip_batch_sink *sink, const imgpipe_request *request, const ip_recipe *recipe, int gpu,
                        ip_error *error);
ip_sink ip_batch_sink_for_engine(ip_batch_sink *sink);
// Whether every result is there within that time.
bool ip_batch_sink_wait(ip_batch_sink *sink, int milliseconds);
const imgpipe_result *ip_batch_sink_result(const ip_batch_sink *sink, size_t index);
void ip_batch_sink_close(ip_batch_sink *sink);
