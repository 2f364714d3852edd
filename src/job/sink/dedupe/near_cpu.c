// The search, for each instruction set: the oldest cannot count bits in one step.
#include "job/sink/dedupe/near.h"

// A probe costs as much as looking at so many hashes in a row.
enum { HASHES_A_PROBE = 16, LOOKAHEAD = 4, HALVES_A_LINE = 16 };

static bool is_near(const ip_near_set *set, size_t number, uint64_t hash) {
    return __builtin_popcountll(set->hashes[number] ^ hash) <= set->distance;
}

static void prefetch(const ip_near_bucket *bucket) {
    for (uint32_t i = 0; i < bucket->count; i += HALVES_A_LINE)
        __builtin_prefetch(bucket->halves + i);
}

size_t IP_VARIANT(ip_near_search)(const ip_near_set *set, uint64_t hash) {
    size_t earliest = set->count;
    if (set->count < HASHES_A_PROBE * set->probe_count) {
        for (earliest = 0; earliest < set->count && !is_near(set, earliest, hash);)
            earliest++;
        return earliest;
    }
    for (size_t i = 0; i < set->probe_count; i++)
        __builtin_prefetch(ip_near_bucket_of(set, hash, set->probes[i]));
    for (size_t i = 0; i < set->probe_count; i++) {
        if (i + LOOKAHEAD < set->probe_count)
            prefetch(ip_near_bucket_of(set, hash, set->probes[i + LOOKAHEAD]));
        ip_near_bucket bucket = *ip_near_bucket_of(set, hash, set->probes[i]);
        uint32_t half = ip_near_other_half(hash, set->probes[i].quarter);
        int distance = set->distance - __builtin_popcount(set->probes[i].flips);
        for (uint32_t j = 0; j < bucket.count; j++) {
            if (__builtin_expect(__builtin_popcount(bucket.halves[j] ^ half) > distance, true))
                continue;
            uint32_t number = bucket.halves[bucket.room + j];
            if (number < earliest && is_near(set, number, hash))
                earliest = number;
        }
    }
    return earliest;
}
