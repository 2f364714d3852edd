// A shard's journal, and the other files of the state folder: OWNER.I-of-N.KIND.
#pragma once

#include "job/journal/held_lines.h"
#include "job/journal/reader.h"
#include "job/setup/setup.h"

enum { IP_STATE_NAME_SIZE = 96 };

// Zeroed, it is closed.
typedef struct ip_journal {
    const ip_setup *setup;
    int root, folder, file; // the output folder, its state folder and this shard's journal; -1 until they exist
    bool alone;             // no other process has this journal open
    bool of_one_job;        // a stack's, which a fresh run starts anew. Any other outlives its runs.
    bool begun;
    ip_text opening, closing; // lines to write with the run's start, and before its end
    char path[PATH_MAX];      // of the state folder, for messages
    ip_text settings;
    uint64_t time, settings_id;
    ip_state_file *found; // the owner's files when the journal was opened
    size_t found_count;
    ip_arena arena;
} ip_journal;

// Locks and lists what exists, and writes nothing.
bool ip_journal_open(ip_journal *journal, const ip_setup *setup, ip_error *error);

// Makes the folders, clears away what is stale and records the start of this run.
bool ip_journal_begin(ip_journal *journal, ip_error *error);

// Records that every input was tried. `end` brings what its kind of output has to say.
bool ip_journal_end(ip_journal *journal, const ip_record *end, ip_error *error);

// A record of this run.
ip_record ip_journal_record(const ip_journal *journal, ip_record_type type);

// Adds a record to a thread's own lines, which ip_journal_flush appends to the file and clears.
void ip_journal_add(ip_text *lines, const ip_record *record);
bool ip_journal_flush(const ip_journal *journal, ip_held_lines *lines, ip_error *error);
// Writes one record at once.
bool ip_journal_append(const ip_journal *journal, const ip_record *record, bool durably, ip_error *error);

void ip_journal_close(ip_journal *journal);

void ip_state_name(const ip_journal *journal, const char *kind, char name[IP_STATE_NAME_SIZE]);
bool ip_is_own_state(const ip_journal *journal, const ip_state_file *file);
