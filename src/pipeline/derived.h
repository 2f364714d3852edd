// What plans derive from pictures' profiles: conversions, other profiles, colours and marks. A pipeline keeps these for
// all its threads, since each takes milliseconds to make and most pictures share a few profiles.
#pragma once

#include "core/arena.h"
#include "core/error.h"

IP_BEGIN_C

enum {
    IP_MOST_DERIVED_BYTES = 64 << 20, // kept in all, apart from
    IP_MOST_LARGE_DERIVED = 2,        // this many that are larger than a quarter of that
};

// Equal derivations must give equal bytes.
typedef struct ip_derivation {
    bool (*make)(const struct ip_derivation *derivation, ip_arena *arena, ip_bytes *result, ip_error *error);
    ip_bytes profile;    // compared by its bytes
    const void *subject; // optional; lives as long as the pipeline
    uint32_t number;
    bool one_of_many; // as one for each size of picture; those leave half of the store to the others
} ip_derivation;

typedef struct ip_derived_store ip_derived_store;

ip_derived_store *ip_derived_store_new(void);
void ip_derived_store_free(ip_derived_store *store);

// The result lasts as long as the store, unless that is full or NULL: then it lies in `arena`, and `kept` is false.
bool ip_derive(ip_derived_store *store, const ip_derivation *derivation, ip_arena *arena, ip_bytes *result, bool *kept,
               ip_error *error);

uint32_t ip_profile_hash(ip_bytes profile);
bool ip_same_profile(ip_bytes a, ip_bytes b);

IP_END_C
