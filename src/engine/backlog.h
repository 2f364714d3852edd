// A batch takes as long as its slowest file, and a few formats are decoded in one serial pass. So tickets that are much
// slower than their neighbours are put off, and later make batches of their own kind.
#pragma once

#include "core/portable.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct ip_put_off {
    size_t index, size;
    double seconds; // of that pass
    int kind;       // the passes of different kinds would run one after the other
} ip_put_off;

// Zeroed, it is empty.
typedef struct ip_backlog {
    pthread_mutex_t lock;
    ip_put_off *tickets;
    atomic_size_t count, first_index;
    bool sorted;
} ip_backlog;

// False when memory runs out.
bool ip_backlog_add(ip_backlog *backlog, ip_put_off ticket);

// The slowest ticket, if there is any, and the next of its kind up to so many and so large in all. Returns their
// number.
int ip_backlog_take(ip_backlog *backlog, int most, size_t most_bytes, size_t *indices);

void ip_backlog_free(ip_backlog *backlog);
