// Where a job's results are kept: a kind of store for each kind of target.
#pragma once

#include "job/journal/history.h"

// Zeroed but for `setup`, it has done nothing. The journal and the history are opened by the kinds that need them.
typedef struct ip_store {
    ip_setup *setup;
    ip_journal journal;
    ip_history history;
    const struct ip_store_kind *kind;
    void *state; // the kind's own
} ip_store;

// Every hook is optional. In `put` and `append`, IP_ERROR_INPUT fails this input alone.
typedef struct ip_store_kind {
    // Settles what becomes of each input, and writes nothing.
    bool (*plan)(ip_store *store, ip_error *error);
    bool (*begin)(ip_store *store, int workers, ip_error *error);

    // On the workers, as results come. `record` brings the outcome, and the input's size and date.
    bool (*put)(ip_store *store, int worker, const ip_input *input, const ip_encoded *file, ip_record *record,
                ip_error *error);

    // In the report's order, on one thread at a time, and never past a gap. It sets the record's index. A resumed input
    // comes without `bytes`.
    bool (*append)(ip_store *store, ip_record *record, const uint8_t *bytes, ip_error *error);

    // Records what was done, after a stop too.
    bool (*flush)(ip_store *store, ip_error *error);
    bool (*finish)(ip_store *store, ip_error *error);
    void (*close)(ip_store *store);
} ip_store_kind;

extern const ip_store_kind ip_named_store;  // one picture into a file or a stream
extern const ip_store_kind ip_folder_store; // a file for each input, with a journal; one picture in place too
extern const ip_store_kind ip_stack_store;  // all results in one .npy

static inline bool ip_store_recall(ip_store *store, ip_error *error) {
    return store->journal.setup || (ip_journal_open(&store->journal, store->setup, error) &&
                                    ip_history_read(&store->history, &store->journal, store->setup, error));
}
