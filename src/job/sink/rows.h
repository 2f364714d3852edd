// Takes a job's results in the report's order, one thread at a time: into rows, totals and a store that appends.
#pragma once

#include "job/sink/report.h"
#include "job/sink/store.h"
#include "job/sink/tally.h"
#include "job/sink/totals.h"

// Set the first two, and zero the rest.
typedef struct ip_rows {
    ip_store *store;
    ip_tally *tally;

    size_t next_input;
    ip_report report;
    ip_totals totals;
    ip_text row, output_path, measurements;
} ip_rows;

static inline bool ip_rows_are_wanted(const ip_setup *setup) {
    return setup->report || setup->options->wants_rows;
}

// `measurements` is their JSON. Under --fail-fast, an input that the store refuses gives IP_ERROR_INPUT.
bool ip_rows_take_good(ip_rows *rows, const ip_input *input, ip_record *record, const char *measurements,
                       const uint8_t *bytes, ip_error *error);
bool ip_rows_take_failed(ip_rows *rows, const ip_input *input, const char *cause, ip_error *error);

// The resumed inputs before `end`.
bool ip_rows_take_resumed(ip_rows *rows, size_t end, ip_error *error);

void ip_rows_free(ip_rows *rows);
