// Takes a job's results in the report's order, one thread at a time: into rows, totals and a store that appends.
#pragma once

#include "job/sink/dedupe/dedupe.h"
#include "job/sink/rows/report.h"
#include "job/sink/rows/sheet.h"
#include "job/sink/rows/totals.h"
#include "job/sink/store/store.h"
#include "job/sink/tally.h"

// Set the first three, and zero the rest.
typedef struct ip_rows {
    ip_store *store;
    ip_tally *tally;
    ip_dedupe *dedupe;

    size_t next_input;
    ip_error misfit; // why the store refused the last that it did
    ip_report report;
    ip_totals totals;
    ip_sheet sheet;
    size_t dropped, duplicates; // earlier runs' too
    ip_text row, input_path, output_path, details;
    ip_arena recalled, paths; // of the listed outputs of the row in hand
    ip_arena page;            // for the row of one page
    ip_held_lines lines;      // for the journal
} ip_rows;

static inline bool ip_rows_are_wanted(const ip_setup *setup) {
    return setup->report || setup->options->wants_rows;
}

// A good, failed or dropped input that the tally has. `details` is NULL unless a worker has made them, and `bytes` are
// for a store that appends. That may fail the record, which under --fail-fast gives IP_ERROR_INPUT.
bool ip_rows_take(ip_rows *rows, const ip_input *input, ip_record *record, const char *details, const ip_item *bytes,
                  ip_error *error);

// After ip_rows_take, for a store that appends. `origin` need not be an archive.
bool ip_rows_note_member(ip_rows *rows, const ip_input *origin, const ip_input *member, ip_record *record,
                         ip_error *error);

// Tells the row and stores nothing. `file` brings the names, and whether it is resumed. An input that has failed has
// one row, whatever its pages.
bool ip_rows_announce(ip_rows *rows, const ip_record *record, ip_job_file file, const char *details, ip_error *error);

// The row of an archive that fails as a whole, which from now on counts among the inputs, and none of whose images is
// an original.
ip_record ip_archive_failure(ip_rows *rows, const ip_input *archive, const char *cause);

// Records the inputs that were dropped.
bool ip_rows_flush(ip_rows *rows, ip_error *error);
void ip_rows_free(ip_rows *rows);
