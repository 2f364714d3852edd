// Starting CUDA while the inputs are still listed, where a GPU is asked for or sure to pay.
#pragma once

#include "batch/setup.h"

typedef struct ip_head_start {
    const ip_setup *setup;
    int threads;
    size_t sampled;
    uint64_t sampled_pixels; // that a GPU would decode
    const ip_device_choice *choice;
    pthread_t thread;
    bool running;
    atomic_bool found_none;
} ip_head_start;

// A failure is left for the scheduler to report.
void ip_head_start_begin(ip_head_start *early, const ip_job_options *options);

// For ip_inputs.on_growth, with the head start as its user. In `auto` it begins once a few headers show that the inputs
// so far make a long job.
void ip_head_start_consider(void *user);

void ip_head_start_end(ip_head_start *early);
