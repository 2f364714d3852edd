// A job at work. Workers write each result as it comes (run.c); rows, totals and a stack then take the results in the
// report's order (rows.c).
#pragma once

#include "job/head_start.h"
#include "job/sink/report.h"
#include "job/sink/sequencer.h"
#include "job/sink/stack.h"
#include "job/sink/totals.h"

typedef struct ip_job {
    ip_setup setup;
    ip_head_start head_start;
    ip_journal journal;
    ip_history history;
    ip_job_summary *summary;
    double started_at;

    // Shared by the workers.
    uint32_t *scheduled; // the inputs that are not resumed
    uint64_t *modified;  // the date of each of those when it was opened
    struct ip_job_worker *workers;
    ip_text stream;
    ip_sequencer sequencer;
    pthread_mutex_t callback_lock;
    _Atomic double progress_at;
    atomic_size_t done, failed, resumed;
    _Atomic uint64_t bytes_read, bytes_written, pixels;

    // For the one thread at a time that takes results in order.
    size_t next_input, next_result;
    ip_stack stack;
    ip_report report;
    ip_totals totals;
    ip_text row, output_path, measurements;
} ip_job;

// An item of the sequencer. It is followed by the measurements' words, the text with its NUL, and a stack's samples.
typedef struct ip_result {
    ip_outcome outcome;
    uint64_t input_size;
    bool failed;
    size_t text_size; // the error, or the measurements as JSON
} ip_result;

// run.c
bool ip_job_execute(ip_job *job, ip_error *error);

// rows.c. Under --fail-fast, a failed input gives IP_ERROR_INPUT.
ip_consumer ip_take_result;
bool ip_take_resumed(ip_job *job, size_t end, ip_error *error); // the resumed inputs before `end`

// dry_run.c
bool ip_job_describe(const ip_job *job, ip_error *error);

static inline bool ip_job_needs_rows(const ip_job *job) {
    return job->setup.report || job->setup.options->wants_rows;
}
