// Runs numbered inputs through a recipe on worker threads, on the CPU, the GPUs or both. It knows nothing of names,
// outputs or reports: the caller opens each input and receives each result.
#pragma once

#include "work/timings.h"
#include "work/work.h"

#include <pthread.h>
#include <stdatomic.h>

enum { IP_MAX_GPUS = 64 };

// Starting CUDA and leaving it again take 0.3 s on an H200, so `auto` leaves a job that is hardly longer to the CPU.
#define IP_WORTH_A_GPU_SECONDS 0.4

// For judging whether a GPU would pay. Its decoders still leave some files of these formats to the CPU.
static inline bool ip_gpus_decode(ip_format format) {
    return format == IP_FORMAT_JPEG || format == IP_FORMAT_PNG;
}

// A PNG file is inflated by one multiprocessor, so only a large batch fills a GPU, and a small one takes as long.
static inline bool ip_needs_large_batches(ip_format format) {
    return format == IP_FORMAT_PNG;
}

typedef enum ip_device_mode { IP_DEVICE_AUTO, IP_DEVICE_CPU, IP_DEVICE_GPU } ip_device_mode;

typedef struct ip_device_choice {
    ip_device_mode mode;
    int gpus[IP_MAX_GPUS]; // one executor for each entry, repeats included
    int gpu_count;         // 0: every visible GPU
    int local_rank;        // with no list and a rank of 0 or more: only GPU `local_rank % visible`
} ip_device_choice;

typedef struct ip_schedule {
    const ip_recipe *recipe;
    size_t count;
    bool large_batches; // most inputs need them, by their names
    ip_device_choice device;
    int threads;
    size_t memory;      // for work in flight; one image that needs more runs alone
    bool gpus_expected; // `auto` need not judge: CUDA is already starting
    bool ends_process;
    const atomic_bool *cancelled;
    void *user;

    // Both are called once an input, on worker threads, several at once; `worker` is below ip_worker_count. Inputs are
    // opened in about the order of their numbers. Neither may wait for another input: the same thread may hold it.

    // Fills the request in `work`, whose `index` is set. Either sets `*descriptor` to an open regular file, which the
    // scheduler reads and closes, and `work->input.size` to its size; or leaves it at -1 and sets `work->input`, or
    // fails the input in `work->error`.
    void (*open)(void *user, int worker, ip_work *work, int *descriptor);

    // Takes a result, good or failed. False stops the job with `error`.
    bool (*deliver)(void *user, int worker, const ip_work *work, ip_error *error);
} ip_schedule;

int ip_worker_count(const ip_schedule *schedule);

// True when every input was delivered. After a stop, inputs already opened may never be. Adds to `timings`.
bool ip_schedule_run(const ip_schedule *schedule, ip_timings *timings, ip_error *error);
