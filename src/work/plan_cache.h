// A worker's recent plans. Most images of a folder share a few shapes, and a resize takes longer to plan than to run.
#pragma once

#include "work/recipe.h"

IP_BEGIN_C

enum { IP_PLAN_BUCKETS = 256, IP_MOST_PLAN_BYTES = 4 << 20 };

typedef struct ip_cached_plan {
    struct ip_cached_plan *next;
    ip_plan_key key;
    ip_plan plan;
    ip_plan after_gray; // without a first step that a decoder can do; else the same as `plan`
} ip_cached_plan;

// Set `recipe`, and zero the rest.
typedef struct ip_plan_cache {
    const ip_recipe *recipe;
    ip_cached_plan *buckets[IP_PLAN_BUCKETS];
    ip_bytes last_profile; // in the arena, for all plans in a row that have it
    ip_arena arena;
} ip_plan_cache;

// The plan lasts until ip_plan_cache_trim.
const ip_cached_plan *ip_plan_cache_get(ip_plan_cache *cache, ip_plan_key key, ip_error *error);

// Forgets all plans once they take much memory, and drawn ones at once, since no other image has them.
void ip_plan_cache_trim(ip_plan_cache *cache);

IP_END_C
