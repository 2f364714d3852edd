#include "work/plan_cache.h"

#include <string.h>

enum { MOST_PLAN_BYTES = 4 << 20 };

static ip_plan without_decoder_step(ip_plan plan) {
    if (plan.step_count == 0 || !plan.steps[0]->operation->decoders_can_do || plan.source.channels != 3)
        return plan;
    plan.source = plan.steps[0]->target;
    plan.steps++;
    plan.step_count--;
    return plan;
}

const ip_cached_plan *ip_plan_cache_get(ip_plan_cache *cache, ip_plan_key key, ip_error *error) {
    ip_cached_plan **bucket =
        &cache->buckets[((unsigned)key.shape.width * 31U + (unsigned)key.shape.height) % IP_PLAN_BUCKETS];
    for (ip_cached_plan *entry = *bucket; entry; entry = entry->next)
        if (ip_same_shape(entry->key.shape, key.shape) && entry->key.orientation == key.orientation &&
            entry->key.flatten == key.flatten)
            return entry;

    ip_cached_plan *entry = ip_arena_take(&cache->arena, sizeof *entry);
    if (!(entry ? ip_recipe_plan(cache->recipe, key, &cache->arena, &entry->plan, error) : ip_fail_memory(error)))
        return NULL;
    entry->key = key;
    entry->after_gray = cache->recipe->literal_plan ? entry->plan : without_decoder_step(entry->plan);
    entry->next = *bucket;
    return *bucket = entry;
}

void ip_plan_cache_trim(ip_plan_cache *cache) {
    if (ip_arena_used(&cache->arena) < MOST_PLAN_BYTES)
        return;
    memset((void *)cache->buckets, 0, sizeof cache->buckets);
    ip_arena_reset(&cache->arena);
}
