// Starting CUDA while the inputs are still listed, where a GPU is asked for or sure to pay.
#pragma once

#include "job/setup/setup.h"

typedef struct ip_head_start {
    const ip_setup *setup;
    int threads;
    size_t sampled;
    uint64_t sampled_pixels; // that a GPU would decode
    pthread_t thread;
    bool running;
    atomic_bool found_none;
} ip_head_start;

// Comes before the listing. In `auto`, CUDA starts once a few headers show that the inputs so far make a long job. A
// failure is left for the scheduler to report.
void ip_head_start_begin(ip_head_start *early, ip_setup *setup, int threads);
void ip_head_start_end(ip_head_start *early);
