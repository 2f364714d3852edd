#include "job/sink/dedupe/near.h"

#include "core/array.h"

#include <string.h>

enum { BUCKETS = IP_QUARTERS << 16 };

bool ip_near_start(ip_near_set *set, int distance, ip_isa isa, ip_error *error) {
    *set = (ip_near_set){distance, isa, .buckets = calloc(BUCKETS, sizeof *set->buckets),
                         .probes = malloc(BUCKETS * sizeof *set->probes)};
    if (!set->buckets || !set->probes)
        return ip_fail_memory(error);
    // If every quarter differed by more than its radius, the whole would differ by more than the distance.
    for (int quarter = 0; quarter < IP_QUARTERS; quarter++) {
        int radius = distance / IP_QUARTERS - (quarter > distance % IP_QUARTERS);
        for (unsigned flips = 0; flips <= UINT16_MAX; flips++)
            if (__builtin_popcount(flips) <= radius)
                set->probes[set->probe_count++] = (ip_near_probe){(uint16_t)flips, (uint16_t)quarter};
    }
    return true;
}

size_t ip_near_find(const ip_near_set *set, uint64_t hash) {
    static ip_near_searcher *const searchers[] = IP_VARIANTS(ip_near_search);
    return searchers[set->isa](set, hash);
}

static ip_near_bucket *own_bucket(const ip_near_set *set, uint64_t hash, int quarter) {
    return ip_near_bucket_of(set, hash, (ip_near_probe){0, (uint16_t)quarter});
}

static bool make_room(ip_near_bucket *bucket) {
    if (bucket->count < bucket->room)
        return true;
    uint32_t room = (uint32_t)ip_round_up(bucket->room + bucket->room / 4 + 1, IP_NEAR_STEP);
    uint32_t *grown = realloc(bucket->halves, 2 * (size_t)room * sizeof *grown);
    if (!grown)
        return false;
    memmove(grown + room, grown + bucket->room, bucket->count * sizeof *grown);
    memset(grown + bucket->room, 0, (room - bucket->room) * sizeof *grown);
    *bucket = (ip_near_bucket){grown, bucket->count, room};
    return true;
}

bool ip_near_add(ip_near_set *set, uint64_t hash, ip_error *error) {
    bool has_room = set->count < INT32_MAX && IP_MAKE_ROOM(set->hashes, set->count);
    for (int quarter = 0; has_room && set->buckets && quarter < IP_QUARTERS; quarter++)
        has_room = make_room(own_bucket(set, hash, quarter));
    if (!has_room)
        return ip_fail_memory(error);
    for (int quarter = 0; set->buckets && quarter < IP_QUARTERS; quarter++) {
        ip_near_bucket *bucket = own_bucket(set, hash, quarter);
        bucket->halves[bucket->room + bucket->count] = (uint32_t)set->count;
        bucket->halves[bucket->count++] = ip_near_other_half(hash, quarter);
    }
    set->hashes[set->count++] = hash;
    return true;
}

void ip_near_truncate(ip_near_set *set, size_t count) {
    for (; set->count > count; set->count--)
        for (int quarter = 0; set->buckets && quarter < IP_QUARTERS; quarter++)
            own_bucket(set, set->hashes[set->count - 1], quarter)->count--;
}

void ip_near_free(ip_near_set *set) {
    for (size_t i = 0; set->buckets && i < BUCKETS; i++)
        free(set->buckets[i].halves);
    free(set->buckets);
    free(set->probes);
    free(set->hashes);
    *set = (ip_near_set){0};
}
