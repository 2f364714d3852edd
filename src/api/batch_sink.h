// The engine's sink for a caller's batch: a result for each image, with its bytes in memory or in a tensor.
#pragma once

#include "api/context.h"
#include "engine/feed.h"

// Zeroed, it is closed.
typedef struct ip_batch_sink {
    const ip_pipeline *pipeline;
    imgpipe_delivery delivery;
    ip_image tensor; // its first entry
    ip_gpu_tensor *on_gpu;
    size_t count;
    struct ip_batch_slot *slots;
} ip_batch_sink;

// `gpu` is the engine's, or -1.
bool ip_batch_sink_open(ip_batch_sink *sink, const imgpipe_request *request, const ip_pipeline *pipeline, int gpu,
                        ip_error *error);
ip_sink ip_batch_sink_for_engine(ip_batch_sink *sink);
const imgpipe_result *ip_batch_sink_result(const ip_batch_sink *sink, size_t index);
void ip_batch_sink_close(ip_batch_sink *sink);
