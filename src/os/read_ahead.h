// Keeps a disk busy with the files that are to come. A thread that waits for each read leaves it mostly idle.
#pragma once

#include "core/portable.h"

#include <pthread.h>
#include <stdatomic.h>

enum { IP_READ_AHEAD_THREADS = 16 };

// Set the first three, and zero the rest.
typedef struct ip_read_ahead {
    size_t count;
    const char *(*path_of)(const void *user, size_t number); // NULL for what is no regular file
    const void *user;

    atomic_size_t position, next;
    atomic_size_t files_asked, bytes_asked;
    atomic_int cold_signs;
    atomic_bool ending;
    pthread_t threads[IP_READ_AHEAD_THREADS];
    int thread_count;
} ip_read_ahead;

// From any reader, as it opens each file. Threads start only once the readers are seen to wait for a disk.
void ip_read_ahead_follow(ip_read_ahead *ahead, size_t number);

// When no reader is left.
void ip_read_ahead_end(ip_read_ahead *ahead);
