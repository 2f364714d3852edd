// What earlier runs into this output recorded of each input's outputs, by its name. Only a record's place is kept in
// memory.
#pragma once

#include "job/journal/journal.h"

typedef struct ip_history_entry {
    ip_record_place place;
    uint64_t time;
    uint64_t index; // in a stack
    bool usable;    // made with this run's settings, and not cut off
    bool dropped;
} ip_history_entry;

// Zeroed, it is empty.
typedef struct ip_history {
    ip_journal_reader reader;
    ip_history_entry *entries; // an input's `record` counts from 1, and those of its other outputs follow
    size_t entry_count, entry_room;
    bool unfinished;                     // a run stopped early, so its last outputs may be missing from the journal
    uint64_t last_other_job;             // when the latest run began that did not resume this job
    bool stack_is_whole;                 // nothing was stacked after the last end
    uint64_t stack_size, stack_modified; // at that end
} ip_history;

// Sets each input's `record`. Refuses to resume with other settings.
bool ip_history_read(ip_history *history, const ip_journal *journal, ip_setup *setup, ip_error *error);

// NULL unless it is usable.
static inline ip_history_entry *ip_history_entry_of(const ip_history *history, const ip_input *input, int output) {
    ip_history_entry *entry = input->record ? &history->entries[input->record - 1 + (uint32_t)output] : NULL;
    return entry && entry->usable ? entry : NULL;
}

// Forgets the drops of inputs that have changed since. An input of which all outputs stay dropped is resumed.
bool ip_history_recall_dropped(ip_history *history, ip_setup *setup, ip_error *error);

// Makes a record that the reader found elsewhere this input's.
bool ip_history_assign(ip_history *history, ip_input *input, ip_record_place place, ip_error *error);

// The record lasts until the next call.
bool ip_history_fetch(ip_history *history, const ip_input *input, int output, ip_record *record, ip_error *error);

void ip_history_free(ip_history *history);

// Whether the input is still the file that the record was made from.
bool ip_input_is_unchanged(const ip_input *input, const ip_record *record);
