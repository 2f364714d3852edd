// The engine's sink for a job. Workers put each result into the store as it comes, and pass it on to the rows in order.
#pragma once

#include "job/sink/rows.h"
#include "job/sink/sequencer.h"
#include "job/source/files.h"

// Zeroed, it is closed.
typedef struct ip_results {
    const ip_file_source *source;
    ip_rows *rows;
    ip_sequencer sequencer;
    ip_text *json; // for each worker
    int workers;
    size_t next_number;
} ip_results;

// Results that wait for their turn take up to `memory`, and beyond that a temporary file.
bool ip_results_open(ip_results *results, const ip_file_source *source, ip_rows *rows, int workers, size_t memory,
                     ip_error *error);
ip_sink ip_results_for_engine(ip_results *results);

// Once the workers have left: takes the results that still wait, past any that never came.
bool ip_results_drain(ip_results *results, ip_error *error);
void ip_results_close(ip_results *results);
