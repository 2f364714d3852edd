// A work's result as it waits in a sequencer, and as it is taken out again.
#pragma once

#include "job/sink/pages/binder.h"
#include "job/sink/rows/rows.h"
#include "job/sink/sequencer.h"

// What the workers share. Zeroed but for the rows, it holds nothing.
typedef struct ip_results {
    ip_rows *rows;
    ip_text *heads; // for each worker
    int workers;
    ip_binders binders;
} ip_results;

// Pages that are being bound take about `memory`.
bool ip_results_open(ip_results *results, ip_rows *rows, int workers, size_t memory, ip_error *error);
void ip_results_close(ip_results *results);

// Whether an input's fate depends on others. If not, its worker puts it into the store and counts it.
bool ip_result_must_wait(const ip_rows *rows, const ip_input *input);

// Takes the work with its further outputs. Of pages, only the last to come makes a result.
// Under --fail-fast, a failed work gives IP_ERROR_INPUT.
bool ip_result_pass_on(ip_results *results, int worker, const ip_input *input, const ip_work *work,
                       ip_sequencer *sequencer, size_t number, ip_error *error);

// The part points at `row`, into the bytes, and into the arena, which is emptied first.
bool ip_result_unpack(const ip_rows *rows, const ip_input *input, const uint8_t *bytes, ip_arena *arena, ip_record *row,
                      ip_part *part, ip_error *error);
// Once that part is no longer used.
void ip_result_release(const uint8_t *bytes);
