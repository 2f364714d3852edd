// What a job has done so far, and its client's callbacks, of which no two run at once.
#pragma once

#include "job/journal/record.h"
#include "job/request.h"

typedef enum ip_fate { IP_DONE, IP_FAILED, IP_DROPPED, IP_RESUMED, IP_FATES } ip_fate;

static inline ip_fate ip_fate_of(ip_record_type type) {
    return type == IP_RECORD_FAILED ? IP_FAILED : type == IP_RECORD_DROPPED ? IP_DROPPED : IP_DONE;
}

typedef struct ip_tally {
    const ip_job_options *options;
    ip_job_summary *summary;
    double started_at;
    pthread_mutex_t callback_lock;
    _Atomic double progress_at;
    atomic_size_t total, counts[IP_FATES];
    atomic_size_t expected; // in the archives that are yet to be opened
    _Atomic uint64_t bytes_read, bytes_written, pixels;
} ip_tally;

// From any worker.
void ip_tally_read(ip_tally *tally, const ip_work *work);
void ip_tally_count(ip_tally *tally, ip_fate fate, uint64_t bytes_written);
void ip_tally_announce(ip_tally *tally, const ip_job_file *file);

// Brings the summary up to date and tells the client. Not while workers run.
void ip_tally_report(ip_tally *tally);
