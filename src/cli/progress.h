// What a job shows on standard error: a bar while it runs, and a summary at its end.
#pragma once

#include "cli/request.h"

typedef struct progress_bar {
    bool enabled, visible;
    double seconds; // at the last update
    size_t worked;  // inputs done or failed by then
    // Inputs and time, in which older ones count less and less, so that the rate follows the job's present speed.
    double recent_inputs, recent_seconds;
} progress_bar;

void draw_progress(progress_bar *bar, const imgpipe_progress *progress);
void erase_progress(progress_bar *bar);

void print_summary(const cli_request *request, const imgpipe_summary *summary);
// What --quiet keeps of the summary: one line, if any note reports a loss.
void print_losses(const cli_request *request, const imgpipe_summary *summary);
void print_timings(const imgpipe_summary *summary);
