// Puts numbered items from many threads into order, within a memory budget.
//
// The thread that brings the item next in line consumes it, and all that wait behind it, with no lock held. Over the
// budget a thread waits for that consumer. It never waits for a missing item, which may be its own: then its item goes
// to a temporary file.
//
// Where consuming is much of the work, a thread of the sequencer's own does it. Else the slowest worker, whose items
// the others wait for, would consume for all sequencers, one after another.
#pragma once

#include "core/arena.h"
#include "core/error.h"
#include "os/spill.h"

#include <pthread.h>

// The bytes are aligned for any type. False stops the sequence.
typedef bool ip_consumer(void *user, size_t number, const uint8_t *bytes, ip_error *error);

typedef struct ip_sequencer {
    // Set by the caller before ip_sequencer_start.
    size_t count, budget;
    ip_spill_file spill; // only its folder
    ip_consumer *consume;
    void *user;
    bool wants_thread;

    pthread_mutex_t lock;
    pthread_cond_t room;
    struct ip_sequenced **waiting; // by number
    struct ip_sequenced *spares;
    size_t next, held_bytes;
    bool consuming, stopped;
    size_t spilled_items;
    uint64_t spill_end;
    ip_arena read_back;

    bool has_thread, ending;
    pthread_t thread;
    pthread_cond_t has_next;
    ip_error failure; // that the thread met
} ip_sequencer;

bool ip_sequencer_start(ip_sequencer *sequencer, ip_error *error);

// Copies the parts as one item. Only the thread that meets a failure hears of it; after that, items are only kept. A
// failure on the sequencer's own thread goes to all who put or drain later.
bool ip_sequencer_put(ip_sequencer *sequencer, size_t number, const ip_bytes *parts, int count, ip_error *error);

// Once the threads have ended: consumes the items that still wait, past any that never came.
bool ip_sequencer_drain(ip_sequencer *sequencer, ip_error *error);

void ip_sequencer_free(ip_sequencer *sequencer);
