// Where a job's results are kept: a kind of store for each kind of target.
#pragma once

#include "job/journal/history.h"
#include "job/sink/payload.h"
#include "job/sink/sample.h"

// Zeroed but for `setup`, it has done nothing. The journal and the history are opened by the kinds that need them.
typedef struct ip_store {
    ip_setup *setup;
    ip_journal journal;
    ip_history history;
    struct ip_rows *rows;
    const struct ip_store_kind *kind;
    void *state; // the kind's own
} ip_store;

// Every hook is optional. In `put` and `append`, IP_ERROR_INPUT fails this input alone.
typedef struct ip_store_kind {
    // Settles what becomes of each input, and writes nothing.
    bool (*plan)(ip_store *store, ip_error *error);
    bool (*begin)(ip_store *store, int workers, ip_error *error);

    // On the workers, as results come; with --dedupe in order, as the worker after the last. `record` brings the
    // outcome, and the input's size and date.
    bool (*put)(ip_store *store, int worker, const ip_input *input, int output, const ip_payload *file,
                ip_record *record, ip_error *error);

    // In the report's order, on one thread at a time, and never past a gap. It sets the record's index. A resumed input
    // comes without `bytes`.
    bool (*append)(ip_store *store, ip_record *record, const ip_payload *bytes, ip_error *error);

    // In the order of an archive's members, or with `packs` of all inputs; several archives at once, unless it packs.
    // It may fail parts of the sample. Their rows wait in a roll until the output is whole.
    bool (*keep)(ip_store *store, ip_sample_group *sample, ip_error *error);
    // After its last sample. `failure` is the row of an archive that could not be read to its end, or NULL.
    bool (*end_archive)(ip_store *store, const ip_piece *last, const ip_record *failure, ip_error *error);
    // For a kind that appends: each row of an archive, in order, so that a later run can take the archive as a whole.
    bool (*note)(ip_store *store, const ip_input *archive, ip_record *row, ip_error *error);
    bool (*end_inputs)(ip_store *store, ip_error *error);
    bool packs;

    // Records what was done, after a stop too.
    bool (*flush)(ip_store *store, ip_error *error);
    bool (*finish)(ip_store *store, ip_error *error);
    void (*close)(ip_store *store);
} ip_store_kind;

extern const ip_store_kind ip_named_store;  // one picture into a file or a stream
extern const ip_store_kind ip_folder_store; // a file for each output, with a journal; one picture in place too
extern const ip_store_kind ip_pack_store;   // all samples in numbered tars
extern const ip_store_kind ip_stack_store;  // all results in one .npy

static inline bool ip_store_keeps(const ip_store *store, const ip_input *input) {
    return store->kind->keep && (store->kind->packs || input->type == IP_INPUT_MEMBER);
}

// Where bytes may wait on a disk; NULL for the system's place.
static inline const char *ip_store_spill_folder(const ip_store *store) {
    return store->journal.begun ? store->journal.path : NULL;
}

// The `finish` of a kind whose journal outlives its runs.
static inline bool ip_store_end_run(ip_store *store, ip_error *error) {
    ip_record end = ip_journal_record(&store->journal, IP_RECORD_END);
    end.ended_at = ip_wall_clock();
    return ip_journal_end(&store->journal, &end, error);
}

static inline bool ip_store_recall(ip_store *store, ip_error *error) {
    return store->journal.setup || (ip_journal_open(&store->journal, store->setup, error) &&
                                    ip_history_read(&store->history, &store->journal, store->setup, error));
}
