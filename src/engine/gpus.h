// The engine's GPUs, which start on a thread of their own once somebody asks for them.
#pragma once

#include "gpu/pool.h"

#include <pthread.h>
#include <stdatomic.h>

enum { IP_MAX_GPUS = 64 };

typedef enum ip_device_mode { IP_DEVICE_AUTO, IP_DEVICE_CPU, IP_DEVICE_GPU } ip_device_mode;

typedef struct ip_device_choice {
    ip_device_mode mode;
    int gpus[IP_MAX_GPUS]; // one executor for each entry, repeats included
    int gpu_count;         // 0: every visible GPU
    int local_rank;        // with no list and a rank of 0 or more: only GPU `local_rank % visible`
} ip_device_choice;

typedef enum ip_gpu_state { IP_GPUS_UNTRIED, IP_GPUS_STARTING, IP_GPUS_READY, IP_GPUS_UNUSED } ip_gpu_state;

typedef struct ip_started_gpu {
    int device;
    size_t free_bytes;
    ip_gpu_pool *pool; // NULL without `pool_bytes`
} ip_started_gpu;

typedef struct ip_gpus {
    // Set by the caller before ip_gpus_prepare; the rest starts zeroed.
    ip_device_choice choice;
    size_t pool_bytes; // taken on each GPU at its start, or 0
    void (*on_ready)(void *user);
    void *user;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t starter;
    bool has_starter;
    _Atomic ip_gpu_state state;

    // Set before the state moves on from IP_GPUS_STARTING.
    ip_started_gpu started[IP_MAX_GPUS];
    int count;
    double start_seconds;
    ip_error error; // why there are none
} ip_gpus;

void ip_gpus_prepare(ip_gpus *gpus);

// Returns at once. Only the first call counts.
void ip_gpus_ask(ip_gpus *gpus);

// Waits for a start that is under way. True when they can be used.
bool ip_gpus_wait(ip_gpus *gpus);

// Waits for that thread to end, after which `on_ready` is not called and nothing starts.
void ip_gpus_stop_starting(ip_gpus *gpus);
void ip_gpus_free(ip_gpus *gpus);
