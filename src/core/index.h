// A hash table of small numbers, of a fixed capacity. It holds no keys: the caller compares each candidate.
#pragma once

#include "core/error.h"

typedef struct ip_index {
    struct ip_index_slot *slots;
    size_t mask;
} ip_index;

// FNV-1a with MurmurHash3's finaliser. Shards and the names of state files depend on it, so it never changes.
uint64_t ip_hash_name(const char *name);

bool ip_index_create(ip_index *index, size_t capacity, ip_error *error);
void ip_index_add(ip_index *index, uint64_t hash, size_t value);
// The next value that may have been added under `hash`. `probe` starts at 0.
bool ip_index_next(const ip_index *index, uint64_t hash, size_t *probe, size_t *value);
void ip_index_free(ip_index *index);
