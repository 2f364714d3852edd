// What a job has done so far, and its client's callbacks, of which no two run at once.
#pragma once

#include "job/request.h"

typedef struct ip_tally {
    const ip_job_options *options;
    ip_job_summary *summary;
    double started_at;
    pthread_mutex_t callback_lock;
    _Atomic double progress_at;
    atomic_size_t done, failed, resumed;
    _Atomic uint64_t bytes_read, bytes_written, pixels;
} ip_tally;

// From any worker.
void ip_tally_count(ip_tally *tally, const ip_work *work, bool failed);
void ip_tally_announce(ip_tally *tally, const ip_job_file *file);

// Brings the summary up to date and tells the client. Not while workers run.
void ip_tally_report(ip_tally *tally);
