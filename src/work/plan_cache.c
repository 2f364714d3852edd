#include "work/plan_cache.h"

#include "gray/gray.h"

#include <string.h>

static ip_plan without_decoder_step(ip_plan plan) {
    if (plan.step_count == 0 || plan.steps[0]->operation != &ip_gray_operation || plan.source.channels != 3)
        return plan;
    plan.source = plan.steps[0]->target;
    plan.steps++;
    plan.step_count--;
    return plan;
}

static bool draws(const ip_recipe *recipe) {
    for (int i = 0; i < recipe->variant_count; i++)
        if (recipe->variants[i].pipeline->draws)
            return true;
    return recipe->pipeline->draws;
}

static bool same_key(const ip_plan_key *a, const ip_plan_key *b) {
    return ip_same_shape(a->shape, b->shape) && a->orientation == b->orientation && a->flatten == b->flatten &&
           a->format == b->format && a->draw_key == b->draw_key && a->skipped == b->skipped &&
           ip_same_profile(a->profile, b->profile);
}

// A header's profile lasts only for its batch.
static bool hold_profile(ip_plan_cache *cache, ip_plan_key *key) {
    if (!key->profile.size)
        return true;
    if (!ip_same_profile(cache->last_profile, key->profile)) {
        const uint8_t *copy = ip_arena_copy(&cache->arena, key->profile.data, key->profile.size);
        if (!copy)
            return false;
        cache->last_profile = (ip_bytes){copy, key->profile.size};
    }
    key->profile = cache->last_profile;
    return true;
}

const ip_cached_plan *ip_plan_cache_get(ip_plan_cache *cache, ip_plan_key key, ip_error *error) {
    key.draw_key = draws(cache->recipe) ? key.draw_key : 0;
    unsigned hash = (unsigned)key.shape.width * 31U + (unsigned)key.shape.height + ip_profile_hash(key.profile) +
                    (unsigned)key.draw_key;
    ip_cached_plan **bucket = &cache->buckets[hash % IP_PLAN_BUCKETS];
    for (ip_cached_plan *entry = *bucket; entry; entry = entry->next)
        if (same_key(&entry->key, &key))
            return entry;

    ip_cached_plan *entry = hold_profile(cache, &key) ? ip_arena_take(&cache->arena, sizeof *entry) : NULL;
    if (!(entry ? ip_recipe_plan(cache->recipe, key, &cache->arena, &entry->plan, error) : ip_fail_memory(error)))
        return NULL;
    entry->key = key;
    entry->after_gray = cache->recipe->literal_plan ? entry->plan : without_decoder_step(entry->plan);
    entry->next = *bucket;
    return *bucket = entry;
}

void ip_plan_cache_trim(ip_plan_cache *cache) {
    if (!draws(cache->recipe) && ip_arena_used(&cache->arena) < IP_MOST_PLAN_BYTES)
        return;
    memset((void *)cache->buckets, 0, sizeof cache->buckets);
    cache->last_profile = (ip_bytes){0};
    ip_arena_reset(&cache->arena);
}
