// A bump allocator that keeps its memory from one image to the next, so that a worker's pages are faulted in once and
// no error path can leak. One thread uses an arena at a time. A zeroed ip_arena is empty and ready.
#pragma once

#include "core/portable.h"

IP_BEGIN_C

enum {
    IP_ALIGNMENT = 64,
    IP_READ_SLACK = 64, // this many bytes after any allocation may be read, never written
};

typedef struct ip_arena {
    struct ip_arena_chunk *chunks; // newest first
    size_t next_chunk_size;
} ip_arena;

// Uninitialised and aligned to IP_ALIGNMENT; NULL when memory runs out.
void *ip_arena_take(ip_arena *arena, size_t size);
void *ip_arena_take_zeroed(ip_arena *arena, size_t size);
void *ip_arena_copy(ip_arena *arena, const void *data, size_t size);
char *ip_arena_copy_string(ip_arena *arena, const char *string);

// Bytes handed out since the last reset.
size_t ip_arena_used(const ip_arena *arena);

// The memory that so many bytes may really occupy, since a large arena is made of huge pages.
size_t ip_arena_footprint(size_t used);

// Forgets every allocation and keeps room for as much again.
void ip_arena_reset(ip_arena *arena);

// Gives the memory back to the system. The arena is empty and ready again.
void ip_arena_free(ip_arena *arena);

IP_END_C
