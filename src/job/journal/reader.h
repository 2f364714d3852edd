// Reading journals: the runs that they tell of, and where each record lies.
#pragma once

#include "job/journal/record.h"

#include <limits.h>

// OWNER.I-of-N.KIND
typedef struct ip_state_file {
    const char *name;
    size_t owner_length;
    int shard_index, shard_count;
    const char *kind;
} ip_state_file;

bool ip_parse_state_name(const char *name, ip_state_file *file);
bool ip_state_is_owned_by(const ip_state_file *file, const char *owner);

typedef struct ip_record_place {
    uint64_t offset;
    uint32_t file, length;
} ip_record_place;

typedef struct ip_read_journal {
    const char *root; // the folder that holds its state folder
    ip_state_file file;
} ip_read_journal;

typedef struct ip_past_run {
    uint64_t time, settings_id;
    uint64_t ended;        // 0 when it did not
    uint64_t flags;        // ip_run_flag bits
    ip_record_place start; // of no length when that line is damaged
    bool agrees;           // with this run's settings
} ip_past_run;

// Set the settings where they matter, and zero the rest.
typedef struct ip_journal_reader {
    const char *settings;
    uint64_t settings_id;

    ip_read_journal *journals;
    ip_past_run *runs;
    size_t journal_count, run_count;
    ip_arena names, line;
    bool has_open_file;
    int open_file;
    uint32_t open_number;
} ip_journal_reader;

// `run` counts in the reader's runs.
typedef bool ip_record_visitor(void *user, const ip_record *record, ip_record_place place, size_t run, ip_error *error);

#define IP_RECORD_BIT(type) (1U << (type))

// Adds a journal and its runs, and shows `visit` the records whose IP_RECORD_BIT is in `types`. A journal that is gone
// is an empty one. One of a later release is refused.
bool ip_reader_scan(ip_journal_reader *reader, const char *root, const ip_state_file *file, unsigned types,
                    ip_record_visitor *visit, void *user, ip_error *error);

// Both last until the next call on the reader.
bool ip_reader_fetch_line(ip_journal_reader *reader, ip_record_place place, char **line, ip_error *error);
bool ip_reader_fetch(ip_journal_reader *reader, ip_record_place place, ip_record *record, ip_error *error);

// Fails with wrong usage, naming the first setting in which that run differs.
bool ip_refuse_settings(ip_journal_reader *reader, const ip_past_run *run, ip_error *error);

void ip_reader_free(ip_journal_reader *reader);
