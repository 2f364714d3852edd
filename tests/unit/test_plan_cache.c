// What is kept from image to image: a worker's plans, and what a pipeline derives from profiles.
#include "work/plan_cache.h"

#include "support/test.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct fixture {
    ip_pipeline *pipeline;
    ip_recipe recipe;
    ip_plan_cache cache;
} fixture;

static void open_cache(fixture *own, const char *text) {
    ip_error error;
    assert_succeeds(own->pipeline = ip_pipeline_parse(text, &error), error);
    own->recipe = ip_default_recipe(own->pipeline);
    own->cache = (ip_plan_cache){.recipe = &own->recipe};
}

static void close_cache(fixture *own) {
    ip_arena_free(&own->cache.arena);
    ip_pipeline_free(own->pipeline);
}

static const ip_plan *plan_for(fixture *own, ip_shape shape, ip_bytes profile) {
    ip_error error;
    ip_header header = {.shape = shape, .metadata.icc = profile};
    const ip_cached_plan *cached =
        ip_plan_cache_get(&own->cache, ip_plan_key_of(&own->recipe, &header, IP_FORMAT_PNG), &error);
    assert_succeeds(cached, error);
    return &cached->plan;
}

static void plans_are_kept_until_they_take_much_memory(void **state) {
    (void)state;
    fixture own;
    open_cache(&own, "resize:short=64 gamma:2");
    const ip_shape first = {100, 200, 3};
    const ip_plan *kept = plan_for(&own, first, (ip_bytes){0});
    for (int width = 201, evictions = 0; evictions < 3; width++) {
        assert_in_range(width, 0, 100000);
        const ip_plan *plan = plan_for(&own, (ip_shape){width, 128, 3}, (ip_bytes){0});
        assert_int_equal(plan->target.width, width / 2);
        assert_ptr_equal(plan_for(&own, first, (ip_bytes){0}), kept);
        size_t before = ip_arena_used(&own.cache.arena);
        ip_plan_cache_trim(&own.cache);
        assert_int_equal(ip_arena_used(&own.cache.arena), before < IP_MOST_PLAN_BYTES ? before : 0);
        if (before < IP_MOST_PLAN_BYTES)
            continue;
        evictions++;
        kept = plan_for(&own, first, (ip_bytes){0});
        assert_true(ip_arena_used(&own.cache.arena) > 0);
        assert_true(ip_same_shape(kept->target, (ip_shape){64, 128, 3}));
    }
    close_cache(&own);
}

static void a_plan_holds_its_own_copy_of_the_profile(void **state) {
    (void)state;
    fixture own;
    open_cache(&own, "invert");
    uint8_t bytes[4096] = {[16] = 'R', 'G', 'B', ' ', [36] = 'a', 'c', 's', 'p'};
    const ip_bytes profile = {bytes, sizeof bytes};
    const ip_shape shape = {9, 9, 3};
    for (int index = 0; index < 3000; index++) {
        memcpy(bytes + sizeof bytes - sizeof index, &index, sizeof index);
        const ip_plan *plan = plan_for(&own, shape, profile);
        assert_ptr_equal(plan_for(&own, shape, profile), plan);
        assert_ptr_not_equal(plan->profile.data, bytes);
        assert_true(ip_same_profile(plan->profile, profile));
        assert_ptr_equal(plan_for(&own, (ip_shape){8, 8, 3}, profile)->profile.data, plan->profile.data);
        ip_plan_cache_trim(&own.cache);
        assert_true(ip_arena_used(&own.cache.arena) < IP_MOST_PLAN_BYTES);
    }
    close_cache(&own);
}

static void black_bars_are_noted_when_something_else_was_typed(void **state) {
    (void)state;
    const struct {
        const char *pipeline, *background;
        int channels;
        bool noted;
    } cases[] = {
        {"pad:20", NULL, 3, false},
        {"pad:20", "white", 3, true},
        {"pad:20", "#102030", 1, true},
        {"pad:20", "black", 3, false},
        {"pad:20", "white", 4, false},
        {"pad:9", "white", 3, false},
        {"pad:20,color=black", "white", 3, false},
        {"pad:20,color=transparent", NULL, 3, true},
        {"pad:20,color=transparent", NULL, 2, false},
    };
    for (size_t i = 0; i < IP_COUNT_OF(cases); i++) {
        fixture own;
        open_cache(&own, cases[i].pipeline);
        own.recipe.background_was_given =
            cases[i].background && ip_parse_color(cases[i].background, &own.recipe.background);
        const ip_plan *plan = plan_for(&own, (ip_shape){9, 9, cases[i].channels}, (ip_bytes){0});
        assert_int_equal(plan->notes, cases[i].noted ? IP_NOTE_BLACK_PADDING : 0);
        close_cache(&own);
    }
}

static atomic_int made_count;

// `number` bytes, of which the last is the profile's first.
static bool make_bytes(const ip_derivation *derivation, ip_arena *arena, ip_bytes *result, ip_error *error) {
    made_count++;
    uint8_t *bytes = ip_arena_take_zeroed(arena, derivation->number);
    if (!bytes)
        return ip_fail_memory(error);
    bytes[derivation->number - 1] = derivation->profile.data[0];
    *result = (ip_bytes){bytes, derivation->number};
    return true;
}

// How many of `count` results of this size are right and kept.
static int derive_many(ip_derived_store *store, int count, uint32_t size) {
    int kept_count = 0;
    for (int i = 0; i < count; i++) {
        uint8_t name = (uint8_t)i;
        ip_arena arena = {0};
        ip_bytes result;
        ip_error error;
        bool kept;
        bool made =
            ip_derive(store, &(ip_derivation){make_bytes, {&name, 1}, NULL, size}, &arena, &result, &kept, &error);
        kept_count += made && result.data[size - 1] == name ? kept : -count;
        ip_arena_free(&arena);
    }
    return kept_count;
}

static void a_full_store_still_derives(void **state) {
    (void)state;
    ip_derived_store *store = ip_derived_store_new();
    assert_int_equal(derive_many(store, 10, IP_MOST_DERIVED_BYTES / 8), 7);
    assert_int_equal(derive_many(store, 3, IP_MOST_DERIVED_BYTES / 4), IP_MOST_LARGE_DERIVED);
    ip_derived_store_free(store);
    assert_int_equal(derive_many(NULL, 3, 10), 0);
}

enum { SHARED = 50 };

static void *derive_shared(void *store) {
    return derive_many(store, SHARED, 100000) == SHARED ? store : NULL;
}

static void threads_make_each_thing_once(void **state) {
    (void)state;
    ip_derived_store *store = ip_derived_store_new();
    pthread_t threads[8];
    made_count = 0;
    for (size_t i = 0; i < IP_COUNT_OF(threads); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, derive_shared, store), 0);
    for (size_t i = 0; i < IP_COUNT_OF(threads); i++) {
        void *outcome;
        pthread_join(threads[i], &outcome);
        assert_non_null(outcome);
    }
    assert_int_equal(made_count, SHARED);
    ip_derived_store_free(store);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plans_are_kept_until_they_take_much_memory),
        cmocka_unit_test(a_plan_holds_its_own_copy_of_the_profile),
        cmocka_unit_test(black_bars_are_noted_when_something_else_was_typed),
        cmocka_unit_test(a_full_store_still_derives),
        cmocka_unit_test(threads_make_each_thing_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
