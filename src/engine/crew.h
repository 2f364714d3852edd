// What the workers of one job share: scheduler.c starts them, worker.c is their loop, and gpu_start.c decides when they
// move to the GPUs.
#pragma once

#include "engine/budget.h"
#include "engine/scheduler.h"
#include "gpu/lane.h"

typedef enum ip_gpu_state { IP_GPUS_UNTRIED, IP_GPUS_STARTING, IP_GPUS_READY, IP_GPUS_UNUSED } ip_gpu_state;

typedef struct ip_crew {
    const ip_schedule *schedule;
    int worker_count;
    int cpu_worker_count; // the others work only on a GPU, where they spend much of their time waiting
    size_t lane_pinned_bytes;
    ip_budget budget;
    atomic_size_t next_index;
    atomic_bool stopped;

    pthread_mutex_t first_batches;

    pthread_mutex_t lock;
    pthread_cond_t changed; // `gpu_state`
    ip_error error;         // why it stopped
    ip_timings *timings;

    _Atomic ip_gpu_state gpu_state;
    size_t gpus_after;       // IMGPIPE_GPU_AFTER: `auto` moves to the GPUs after this many inputs; 0 to let it judge
    size_t done_on_cpu;      // until the GPUs are tried: inputs finished,
    double seconds_for_gpus; // and the part of their time that a GPU would have spared
    // Set before `gpu_state` becomes IP_GPUS_READY.
    int gpus[IP_MAX_GPUS];
    size_t lane_device_bytes[IP_MAX_GPUS];
    int gpu_count;
} ip_crew;

size_t ip_lane_pinned_bytes(const ip_schedule *schedule);

// The first error is the one kept.
void ip_crew_stop(ip_crew *crew, const ip_error *error);

void ip_worker_run(ip_crew *crew, int number);

// In `auto`, after an input on the CPU. Asks for the GPUs once the rest of the job looks long enough to pay for them.
void ip_consider_gpus(ip_crew *crew, double seconds_for_gpus);

// The others wait, because CUDA starts more slowly when it has to share its cores.
bool ip_works_while_gpus_start(const ip_crew *crew, int worker);

// A worker that has run out of inputs: it is too late to start a GPU.
void ip_forgo_gpus(ip_crew *crew);

// Waits until the GPUs are asked for, and starts them.
void ip_start_gpus(ip_crew *crew);

// False when the GPUs will not be used.
bool ip_wait_for_gpus(ip_crew *crew);
