// Results that are taken in order: those of a run of files, or of some pieces of archives. Tracks run side by side only
// where each has an archive, and an output, of its own.
#pragma once

#include "job/sink/gatherer.h"
#include "job/sink/result.h"
#include "job/source/files.h"

// Set `files`, or `piece` and `end`; `count` and `in_order`; and zero the rest.
typedef struct ip_track {
    const ip_file_source *files;
    ip_piece *piece; // in hand
    const ip_piece *end;
    size_t count;  // of results
    bool in_order; // it is the only track, so the rows are its own

    size_t member; // the next of that piece
    size_t next_number;
    ip_arena unpacked; // for the result in hand
    ip_sequencer sequencer;
    ip_gatherer gatherer;
} ip_track;

// Takes the members before the first result. What waits for its turn takes up to `memory`, and beyond that a temporary
// file.
bool ip_track_start(ip_track *track, const ip_results *results, size_t memory, ip_error *error);
// By how many tickets a slow one may be put off, once the track has started. All results after it wait for their turn.
size_t ip_track_patience(const ip_track *track);
void ip_track_free(ip_track *track);
