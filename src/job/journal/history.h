// What the journals of earlier runs say. Only the place of each input's record is kept in memory.
#pragma once

#include "job/journal/journal.h"

typedef struct ip_history_entry {
    uint64_t time, offset;
    uint64_t index; // in a stack
    uint32_t file;  // among those that the journal found
    uint32_t length : 31;
    uint32_t usable : 1; // made with this run's settings, and not cut off
} ip_history_entry;

// Zeroed, it is empty.
typedef struct ip_history {
    ip_history_entry *entries;           // an input's `record` counts from 1
    bool unfinished;                     // a run stopped early, so its last outputs may be missing from the journal
    bool stack_is_whole;                 // nothing was stacked after the last end
    uint64_t stack_size, stack_modified; // at that end

    ip_arena arena;
    bool has_open_file;
    int open_file;
    uint32_t open_number;
} ip_history;

// Sets each input's `record`. Refuses to resume with other settings, and to forget an interrupted job in place.
bool ip_history_read(ip_history *history, const ip_journal *journal, ip_setup *setup, ip_error *error);

// The record lasts until the next call.
bool ip_history_fetch(ip_history *history, const ip_journal *journal, const ip_input *input, ip_record *record,
                      ip_error *error);

void ip_history_free(ip_history *history);

// resume.c: settles each input's action from the options, the history and the disk. Refuses to replace a file unasked.
bool ip_choose_actions(ip_setup *setup, const ip_journal *journal, ip_history *history, ip_error *error);

// Whether the input is still the file that the record was made from.
bool ip_input_is_unchanged(const ip_input *input, const ip_record *record);
