#include "core/index.h"

#include <stdlib.h>

typedef struct ip_index_slot {
    uint32_t tag; // 0 when free
    uint32_t value;
} ip_index_slot;

uint64_t ip_hash_name(const char *name) {
    uint64_t hash = 0xCBF29CE484222325U;
    for (; *name; name++)
        hash = (hash ^ (uint8_t)*name) * 0x100000001B3U;
    hash = (hash ^ hash >> 33) * 0xFF51AFD7ED558CCDU;
    hash = (hash ^ hash >> 33) * 0xC4CEB9FE1A85EC53U;
    return hash ^ hash >> 33;
}

static uint32_t tag_of(uint64_t hash) {
    return (uint32_t)(hash >> 32) | 1;
}

bool ip_index_create(ip_index *index, size_t capacity, ip_error *error) {
    size_t size = 2;
    while (size < 2 * capacity)
        size *= 2;
    *index = (ip_index){calloc(size, sizeof *index->slots), size - 1};
    return index->slots || ip_fail_memory(error);
}

void ip_index_add(ip_index *index, uint64_t hash, size_t value) {
    size_t at = hash & index->mask;
    while (index->slots[at].tag)
        at = (at + 1) & index->mask;
    index->slots[at] = (ip_index_slot){tag_of(hash), (uint32_t)value};
}

bool ip_index_next(const ip_index *index, uint64_t hash, size_t *probe, size_t *value) {
    for (;;) {
        ip_index_slot slot = index->slots[(hash + (*probe)++) & index->mask];
        *value = slot.value;
        if (slot.tag == 0 || slot.tag == tag_of(hash))
            return slot.tag != 0;
    }
}

void ip_index_free(ip_index *index) {
    free(index->slots);
    *index = (ip_index){0};
}
