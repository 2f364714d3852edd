// All that any job has recorded of replacing files where this one works in place: in the journals of the output folder,
// of the folders above it, and of those below it that hold an input.
#pragma once

#include "job/journal/journal.h"

typedef struct ip_ledger_entry {
    ip_record_place place;
    ip_record_type type; // in-place, writing or original
    size_t run;
    uint64_t time;
    uint64_t name;                          // a hash of the path at that time; 0 for an output beside its input
    uint64_t size, digest, inode, modified; // of the output; or of the original, which has no digest
    uint64_t input_size, input_digest;
    bool seen; // this very file is among the inputs
} ip_ledger_entry;

// Zeroed, it is empty.
typedef struct ip_ledger {
    ip_journal_reader *reader;
    size_t first_run; // of the reader's, that the ledger added
    char root[PATH_MAX];
    ip_ledger_entry *entries; // by size, digest and time
    size_t count;
    ip_index by_file, by_name;
} ip_ledger;

bool ip_ledger_read(ip_ledger *ledger, ip_journal_reader *reader, const ip_setup *setup, ip_error *error);
void ip_ledger_free(ip_ledger *ledger);

// For a name below the output folder.
uint64_t ip_ledger_name(const ip_ledger *ledger, const char *name);

// Whether a run's journal is one of this job's output, of any shard.
bool ip_ledger_is_own(const ip_ledger *ledger, const ip_setup *setup, const ip_past_run *run);

// Each gives the latest entry that fits, or NULL. Records of originals count only with this run's settings.
ip_ledger_entry *ip_ledger_by_file(const ip_ledger *ledger, const struct stat *file, bool original);
ip_ledger_entry *ip_ledger_by_name(const ip_ledger *ledger, uint64_t name, bool original);
ip_ledger_entry *ip_ledger_by_digest(const ip_ledger *ledger, uint64_t size, uint64_t digest, uint64_t before);

// Spares reading a file that can match nothing.
bool ip_ledger_has_size(const ip_ledger *ledger, uint64_t size);
