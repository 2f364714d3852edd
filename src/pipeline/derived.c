#include "pipeline/derived.h"

#include <libdeflate.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { BUCKETS = 1024 };

// A kept entry is one allocation: itself, its result and its profile. While a thread makes one, an entry on that
// thread's stack holds its place.
typedef struct entry {
    struct entry *next;
    ip_derivation derivation;
    bool ready;
    ip_bytes result;
} entry;

struct ip_derived_store {
    pthread_mutex_t lock;
    pthread_cond_t settled;
    entry *buckets[BUCKETS];
    size_t bytes;
    int large_count;
};

uint32_t ip_profile_hash(ip_bytes profile) {
    return profile.size ? libdeflate_crc32(0, profile.data, profile.size) : 0;
}

bool ip_same_profile(ip_bytes a, ip_bytes b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

ip_derived_store *ip_derived_store_new(void) {
    ip_derived_store *store = malloc(sizeof *store);
    if (store)
        *store = (ip_derived_store){.lock = PTHREAD_MUTEX_INITIALIZER, .settled = PTHREAD_COND_INITIALIZER};
    return store;
}

void ip_derived_store_free(ip_derived_store *store) {
    for (int i = 0; store && i < BUCKETS; i++) {
        while (store->buckets[i]) {
            entry *first = store->buckets[i];
            store->buckets[i] = first->next;
            free(first);
        }
    }
    free(store);
}

static entry **find(entry **link, const ip_derivation *wanted) {
    for (; *link; link = &(*link)->next) {
        const ip_derivation *known = &(*link)->derivation;
        if (known->make == wanted->make && known->subject == wanted->subject && known->number == wanted->number &&
            ip_same_profile(known->profile, wanted->profile))
            break;
    }
    return link;
}

static ip_bytes put_bytes(uint8_t *place, ip_bytes bytes) {
    if (bytes.size)
        memcpy(place, bytes.data, bytes.size);
    return (ip_bytes){place, bytes.size};
}

// NULL when the store or the memory is full.
static entry *keep(ip_derived_store *store, const ip_derivation *derivation, ip_bytes result) {
    size_t head = ip_round_up(sizeof(entry), IP_ALIGNMENT);
    size_t size = ip_round_up(head + result.size + derivation->profile.size + IP_READ_SLACK, IP_ALIGNMENT);
    bool large = size > IP_MOST_DERIVED_BYTES / 4;
    bool fits = large ? store->large_count < IP_MOST_LARGE_DERIVED : store->bytes + size <= IP_MOST_DERIVED_BYTES;
    fits = fits && (!derivation->one_of_many || store->bytes + size <= IP_MOST_DERIVED_BYTES / 2);
    entry *kept = fits ? aligned_alloc(IP_ALIGNMENT, size) : NULL;
    if (!kept)
        return NULL;
    store->large_count += large;
    store->bytes += large ? 0 : size;
    *kept = (entry){.derivation = *derivation, .ready = true, .result = put_bytes((uint8_t *)kept + head, result)};
    kept->derivation.profile = put_bytes((uint8_t *)kept + head + result.size, derivation->profile);
    return kept;
}

// Called and returns with the lock held, which it lets go while it works.
static bool make_and_keep(ip_derived_store *store, entry **bucket, const ip_derivation *derivation, ip_arena *workspace,
                          ip_bytes *result, ip_error *error) {
    entry placeholder = {.next = *bucket, .derivation = *derivation};
    *bucket = &placeholder;
    pthread_mutex_unlock(&store->lock);
    bool made = derivation->make(derivation, workspace, result, error);
    pthread_mutex_lock(&store->lock);
    *find(bucket, derivation) = placeholder.next;
    entry *kept = made ? keep(store, derivation, *result) : NULL;
    if (kept) {
        kept->next = *bucket;
        *bucket = kept;
    }
    pthread_cond_broadcast(&store->settled);
    return made;
}

static bool make_or_find(ip_derived_store *store, const ip_derivation *derivation, ip_arena *workspace,
                         ip_bytes *result, bool *kept, ip_error *error) {
    entry **bucket = &store->buckets[ip_profile_hash(derivation->profile) % BUCKETS];
    pthread_mutex_lock(&store->lock);
    const entry *found;
    while ((found = *find(bucket, derivation)) && !found->ready)
        pthread_cond_wait(&store->settled, &store->lock);
    bool made = found || make_and_keep(store, bucket, derivation, workspace, result, error);
    found = found ? found : *find(bucket, derivation);
    *kept = found != NULL;
    if (found)
        *result = found->result;
    pthread_mutex_unlock(&store->lock);
    return made;
}

bool ip_derive(ip_derived_store *store, const ip_derivation *derivation, ip_arena *arena, ip_bytes *result, bool *kept,
               ip_error *error) {
    ip_arena workspace = {0};
    *kept = false;
    bool made = store ? make_or_find(store, derivation, &workspace, result, kept, error)
                      : derivation->make(derivation, &workspace, result, error);
    if (made && !*kept && result->size) {
        result->data = ip_arena_copy(arena, result->data, result->size);
        made = result->data || ip_fail_memory(error);
    }
    ip_arena_free(&workspace);
    return made;
}
