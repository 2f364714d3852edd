// Waits that a job can sit out while it still walks its folders.
#pragma once

#include "batch/job.h"

#include <pthread.h>

typedef struct ip_head_start {
    bool has_thread;
    pthread_t thread;
} ip_head_start;

// It cannot fail: whatever goes wrong here goes wrong again, with a message, where the job needs it.
ip_head_start ip_head_start_begin(const ip_job_options *options);
void ip_head_start_end(const ip_head_start *start);
