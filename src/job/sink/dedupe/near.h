// A growing set of 64-bit hashes that finds one within a Hamming distance, by multi-index hashing: two hashes that are
// near agree closely in at least one of their four quarters, so only a few buckets of four tables need a look.
#pragma once

#include "core/isa.h"

enum { IP_QUARTERS = 4, IP_NEAR_STEP = 8 };

// Beside a hash's number, a bucket keeps half of the hash, which turns nearly all candidates away without a cache miss.
typedef struct ip_near_bucket {
    uint32_t *halves;     // followed by the numbers, after `room` of them
    uint32_t count, room; // the room is a multiple of IP_NEAR_STEP, and all of it may be read
} ip_near_bucket;

// A bucket to look at: the bits in which it differs from a hash's own.
typedef struct ip_near_probe {
    uint16_t flips, quarter;
} ip_near_probe;

// With only the first two set, it has no tables and looks at every hash, which suits a few.
typedef struct ip_near_set {
    int distance;
    ip_isa isa;
    uint64_t *hashes;
    size_t count;
    ip_near_bucket *buckets;
    ip_near_probe *probes;
    size_t probe_count;
} ip_near_set;

bool ip_near_start(ip_near_set *set, int distance, ip_isa isa, ip_error *error);
// The number of the earliest hash within the distance, or the count.
size_t ip_near_find(const ip_near_set *set, uint64_t hash);
bool ip_near_add(ip_near_set *set, uint64_t hash, ip_error *error);
// Forgets the hashes from this number on.
void ip_near_truncate(ip_near_set *set, size_t count);
void ip_near_free(ip_near_set *set);

static inline ip_near_bucket *ip_near_bucket_of(const ip_near_set *set, uint64_t hash, ip_near_probe probe) {
    return &set->buckets[(size_t)probe.quarter << 16 | ((uint16_t)(hash >> 16 * probe.quarter) ^ probe.flips)];
}

// The half that does not hold the quarter.
static inline uint32_t ip_near_other_half(uint64_t hash, int quarter) {
    return (uint32_t)(quarter < 2 ? hash >> 32 : hash);
}

typedef size_t ip_near_searcher(const ip_near_set *set, uint64_t hash);
IP_DECLARE_VARIANTS(ip_near_searcher, ip_near_search);
