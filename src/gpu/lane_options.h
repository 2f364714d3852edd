// What a lane is opened with.
#pragma once

#include "gpu/pool.h"
#include "work/work.h"

#include <pthread.h>

typedef struct ip_lane ip_lane;

typedef struct ip_lane_options {
    int device;
    size_t device_bytes; // a batch is closed when it needs about this much
    ip_gpu_pool *pool;   // optional: the only device memory that it may use. An image too large for it goes to the CPU.
    bool may_fall_back;  // what the GPU has no room for, or fails at, goes to the CPU instead of stopping the work
    pthread_mutex_t *first_batches; // shared by an engine's lanes
    ip_workshop *shop;
    void *user;
    // Each takes over one work of a batch, with its other outputs. False stops the batch with `error`.
    bool (*deliver)(void *user, ip_work *work, ip_error *error);
    bool (*redo_on_cpu)(void *user, ip_work *work, ip_error *error);
} ip_lane_options;
