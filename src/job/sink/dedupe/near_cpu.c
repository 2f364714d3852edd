// The search, for each instruction set.
#include "job/sink/dedupe/near.h"

#include <string.h>

// A probe costs as much as looking at so many hashes in a row.
enum { HASHES_A_PROBE = 16, HALVES_A_LINE = 16 };

static bool is_near(const ip_near_set *set, size_t number, uint64_t hash) {
    return __builtin_popcountll(set->hashes[number] ^ hash) <= set->distance;
}

static void prefetch(const ip_near_bucket *bucket) {
    for (uint32_t i = 0; i < bucket->count; i += HALVES_A_LINE)
        __builtin_prefetch(bucket->halves + i);
    if (bucket->count)
        __builtin_prefetch(bucket->halves + ip_round_up(bucket->count, IP_NEAR_STEP) - 1);
}

typedef uint32_t halves __attribute__((vector_size(IP_NEAR_STEP * sizeof(uint32_t)), aligned(sizeof(uint32_t))));

// Counts the bits of a vector of halves at once. A count within the distance leaves a difference's top bit set.
static bool has_candidate(ip_near_bucket bucket, uint32_t half, int distance) {
    halves signs = {0};
    for (uint32_t i = 0; i < bucket.count; i += IP_NEAR_STEP) {
        halves bits = *(const halves *)(bucket.halves + i) ^ half;
        bits -= bits >> 1 & 0x55555555;
        bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
        signs |= (((bits + (bits >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24) - (uint32_t)(distance + 1);
    }
    uint64_t pairs[IP_NEAR_STEP / 2], any = 0;
    memcpy(pairs, &signs, sizeof signs);
    for (size_t i = 0; i < IP_COUNT_OF(pairs); i++)
        any |= pairs[i];
    return any & 0x8000000080000000;
}

size_t IP_VARIANT(ip_near_search)(const ip_near_set *set, uint64_t hash) {
    size_t earliest = set->count;
    if (!set->buckets || set->count < HASHES_A_PROBE * set->probe_count) {
        for (earliest = 0; earliest < set->count && !is_near(set, earliest, hash);)
            earliest++;
        return earliest;
    }
    // The time goes into waiting for memory, so all of it is asked for first.
    for (size_t i = 0; i < set->probe_count; i++)
        __builtin_prefetch(ip_near_bucket_of(set, hash, set->probes[i]));
    for (size_t i = 0; i < set->probe_count; i++)
        prefetch(ip_near_bucket_of(set, hash, set->probes[i]));
    for (size_t i = 0; i < set->probe_count; i++) {
        ip_near_bucket bucket = *ip_near_bucket_of(set, hash, set->probes[i]);
        uint32_t half = ip_near_other_half(hash, set->probes[i].quarter);
        int distance = set->distance - __builtin_popcount(set->probes[i].flips);
        if (bucket.count == 0 || !has_candidate(bucket, half, distance))
            continue;
        for (uint32_t j = 0; j < bucket.count; j++) {
            if (__builtin_popcount(bucket.halves[j] ^ half) > distance)
                continue;
            uint32_t number = bucket.halves[bucket.room + j];
            if (number < earliest && is_near(set, number, hash))
                earliest = number;
        }
    }
    return earliest;
}
