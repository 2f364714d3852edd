// Many results in one .npy, which grows in the state folder until it is whole. One thread adds to it at a time.
#pragma once

#include "job/journal/history.h"

// Zeroed, it is closed.
typedef struct ip_stack {
    const ip_journal *journal;
    ip_shape shape;
    uint64_t count;

    int earlier; // the file that holds the entries of earlier runs, or -1
    bool earlier_is_finished;
    uint64_t earlier_size;
    size_t still_to_keep; // entries of that file

    int file; // -1 for as long as the earlier file serves as it is
    ip_text lines;
    double flushed_at;
} ip_stack;

// Marks the inputs whose entries can be kept. Writes nothing.
bool ip_stack_open(ip_stack *stack, ip_setup *setup, const ip_journal *journal, ip_history *history, ip_error *error);

// Adds the next entry and sets the record's index. With no `samples`, it is the earlier entry that the record names.
// IP_ERROR_INPUT fails this input alone.
bool ip_stack_add(ip_stack *stack, ip_record *record, const uint8_t *samples, ip_error *error);

bool ip_stack_flush(ip_stack *stack, ip_error *error);
// Gives the file its name, unless it has no entry.
bool ip_stack_finish(ip_stack *stack, ip_error *error);
void ip_stack_close(ip_stack *stack);
