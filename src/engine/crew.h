// An engine's options, and what its workers share.
#pragma once

#include "engine/budget.h"
#include "engine/feed.h"
#include "engine/forecast.h"
#include "engine/gpus.h"

typedef struct ip_engine_options {
    const ip_recipe *recipe;
    ip_device_choice device;
    int threads;
    size_t memory; // for work in flight; one image that needs more runs alone

    // Above 0 for an engine that lives beside other work. It starts its GPU at once, takes this much of it and never
    // more, and keeps its host memory warm between feeds. With 0, lanes take what their images need.
    size_t gpu_memory;
    bool ends_process; // the process exits after the engine closes, so the GPU's memory is not freed piece by piece
} ip_engine_options;

typedef struct ip_crew {
    ip_engine_options options;
    int most_workers;
    void (*hire)(void *engine); // as many workers as are wanted now
    void *engine;
    ip_feed_queue feeds;
    ip_budget budget;
    ip_gpus gpus;
    pthread_mutex_t first_batches;
    size_t gpus_after; // IMGPIPE_GPU_AFTER: `auto` moves to the GPUs after this many inputs; 0 to let it judge

    pthread_mutex_t lock;
    ip_forecast forecast;
    ip_error gpu_failure; // the first that made `auto` go on without a lane
} ip_crew;

// With fewer batches in flight, reading, kernels and writing cannot all overlap.
enum { IP_FEWEST_LANES_A_GPU = 3 };

// Those beyond the threads work only on a GPU, where they spend much of their time waiting.
static inline int ip_workers_wanted(const ip_crew *crew) {
    int gpus = crew->gpus.state == IP_GPUS_READY            ? crew->gpus.count
               : crew->options.device.mode == IP_DEVICE_GPU ? 1
                                                            : 0;
    int workers = ip_min(ip_max(crew->options.threads, IP_FEWEST_LANES_A_GPU * gpus), crew->most_workers);
    return (int)ip_min_size((size_t)workers, crew->feeds.tickets);
}

// The part of the memory that idle workers may keep between them, outside the budget.
static inline size_t ip_warm_memory(const ip_engine_options *options) {
    return options->gpu_memory ? options->memory / 4 : 0;
}
