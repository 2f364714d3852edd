// Random stages: draws that never change, and their cost to a worker's plans.
#include "pipeline/draw.h"
#include "support/test.h"
#include "work/plan_cache.h"

static const char *drawn_by(const char *text, uint64_t seed, uint64_t key, ip_arena *arena) {
    ip_error error;
    ip_pipeline *pipeline = ip_pipeline_parse(text, &error);
    assert_succeeds(pipeline, error);
    ip_recipe recipe = ip_default_recipe(pipeline);
    recipe.seed = seed;
    ip_plan plan;
    assert_succeeds(ip_recipe_plan(&recipe, (ip_plan_key){{500, 375, 3}, .draw_key = key}, arena, &plan, &error),
                    error);
    ip_pipeline_free(pipeline);
    return plan.drawn;
}

// Users repeat a training run from its seed, so these may never be recorded anew.
static void draws_never_change(void **state) {
    (void)state;
    static const struct {
        const char *pipeline;
        uint64_t seed, key;
        const char *drawn;
    } cases[] = {
        {"random_resized_crop:224 random_flip", 0, 0, "crop:169x221,x=316,y=8 resize:224x224,filter=bilinear"},
        {"random_resized_crop:224 random_flip", 0, 1, "crop:393x353,x=58,y=2 resize:224x224,filter=bilinear"},
        {"random_resized_crop:224 random_flip", 1, 0, "crop:371x323,x=25,y=2 resize:224x224,filter=bilinear"},
        {"random_resized_crop:224 random_flip", UINT64_MAX, 0x0123456789ABCDEF,
         "crop:306x238,x=107,y=31 resize:224x224,filter=bilinear flip:horizontal"},
        {"random_crop:32,pad=4 random_crop:8x4", 42, 7, "pad:border=4 crop:32x32,x=111,y=263 crop:8x4,x=11,y=25"},
        {"color_jitter:brightness=0.4,contrast=0.3,saturation=1/2,hue=0.1", 1, 2,
         "brightness:1.0464 contrast:0.8471 hue:0.0037 saturation:1.9231"},
        {"random_erase:1 random_erase random_erase", 3, 4, "erase:284x112,x=203,y=189"},
        {"trivial_augment trivial_augment trivial_augment trivial_augment", 5, 6,
         "saturation:0.901 solarize:178.5 affine:1/0/0/0/1/11,filter=nearest affine:1/0/-13/0/1/0,filter=nearest"},
        {"rand_augment:ops=16", 7, 8,
         "affine:1/0.09/0/0/1/0,filter=nearest contrast:1.27 solarize:178.5 solarize:178.5 equalize:like=pillow "
         "equalize:like=pillow affine:1/0/-67/0/1/0,filter=nearest solarize:178.5 affine:1/0/67/0/1/0,filter=nearest "
         "autocontrast affine:1/0/-67/0/1/0,filter=nearest affine:1/0/0/0/1/50,filter=nearest saturation:1.27 "
         "affine:1/0/0/0.09/1/0,filter=nearest autocontrast solarize:178.5"},
        {"rand_augment:ops=16,magnitude=20", 9, 10,
         "brightness:1.5999999046 affine:1/0.2/0/0/1/0,filter=nearest affine:1/0/151/0/1/0,filter=nearest "
         "contrast:1.5999999046 contrast:0.4000000358 affine:1/0.2/0/0/1/0,filter=nearest "
         "affine:1/0.2/0/0/1/0,filter=nearest saturation:0.4000000358 rotate:20,filter=nearest,expand=no "
         "equalize:like=pillow sharpness:0.4000000358 equalize:like=pillow solarize:85 sharpness:1.5999999046"},
    };
    ip_arena arena = {0};
    for (size_t i = 0; i < IP_COUNT_OF(cases); i++)
        assert_string_equal(drawn_by(cases[i].pipeline, cases[i].seed, cases[i].key, &arena), cases[i].drawn);
    ip_arena_free(&arena);
}

static void plain_stages_stay_as_typed_and_change_no_draw(void **state) {
    (void)state;
    ip_arena arena = {0};
    assert_null(drawn_by("gray flip", 0, 0, &arena));
    assert_string_equal(drawn_by("random_flip:0", 0, 0, &arena), "");
    ip_text expected = {0};
    ip_text_format(&expected, "gamma:2.20 %s stats:as=\"a b\"", drawn_by("random_crop:9", 3, 4, &arena));
    assert_string_equal(drawn_by(" gamma:2.20\n\trandom_crop:9  stats:as=\"a b\" ", 3, 4, &arena), expected.data);
    ip_text_free(&expected);
    ip_arena_free(&arena);
}

static void decimals_are_short(void **state) {
    (void)state;
    const double numbers[] = {0, -0.00004, 100, -0.5, 1.23456, 0.0301};
    const char *const texts[] = {"0", "0", "100", "-0.5", "1.2346", "0.0301"};
    for (size_t i = 0; i < IP_COUNT_OF(numbers); i++)
        assert_string_equal(ip_decimal_of(numbers[i]).text, texts[i]);
}

static void only_drawn_plans_depend_on_the_key_and_those_are_not_kept(void **state) {
    (void)state;
    for (int draws = 0; draws < 2; draws++) {
        ip_error error;
        ip_pipeline *pipeline = ip_pipeline_parse(draws ? "random_resized_crop:64" : "resize:64x64", &error);
        ip_recipe recipe = ip_default_recipe(pipeline);
        ip_plan_cache cache = {.recipe = &recipe};
        ip_plan_key key = {{500, 375, 3}, .draw_key = 1};
        const ip_cached_plan *first = ip_plan_cache_get(&cache, key, &error);
        assert_succeeds(first, error);
        assert_ptr_equal(ip_plan_cache_get(&cache, key, &error), first);
        key.draw_key += IP_PLAN_BUCKETS;
        assert_int_equal(ip_plan_cache_get(&cache, key, &error) != first, draws);
        ip_plan_cache_trim(&cache);
        assert_int_equal(ip_arena_used(&cache.arena) == 0, draws);
        ip_arena_free(&cache.arena);
        ip_pipeline_free(pipeline);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(draws_never_change),
        cmocka_unit_test(plain_stages_stay_as_typed_and_change_no_draw),
        cmocka_unit_test(decimals_are_short),
        cmocka_unit_test(only_drawn_plans_depend_on_the_key_and_those_are_not_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
