// Conversions against the Little CMS that the build links, and the forms that they take. The file is compiled here to
// reach the whole table, which no profile calls for while the library's arithmetic is the one that we know.
#include "color/make_conversion.c" // NOLINT(bugprone-suspicious-include)

#include "support/test.h"

#ifdef IP_WITH_LCMS
#include "cpu/executor.h"
#include "srgb/byte_tables.h"
#include "work/recipe.h"

static const cmsCIExyYTRIPLE SRGB = {{0.64, 0.33, 1}, {0.30, 0.60, 1}, {0.15, 0.06, 1}},
                             P3 = {{0.68, 0.32, 1}, {0.265, 0.69, 1}, {0.15, 0.06, 1}},
                             PROPHOTO = {{0.7347, 0.2653, 1}, {0.1596, 0.8404, 1}, {0.0366, 0.0001, 1}},
                             VAST = {{0.9, 0.15, 1}, {-0.2, 1.3, 1}, {0, -0.2, 1}};

// A raised black makes Little CMS use a grid.
static ip_bytes profile_of(const cmsCIExyYTRIPLE *primaries, double black, ip_arena *arena) {
    cmsToneCurve *curve = cmsBuildParametricToneCurve(NULL, 3, (const double[]){2.2, 1 - black, black, 0});
    cmsHPROFILE made =
        cmsCreateRGBProfile(&(cmsCIExyY){0.3127, 0.3290, 1}, primaries, (cmsToneCurve *[]){curve, curve, curve});
    cmsUInt32Number size = 4096;
    uint8_t *bytes = ip_arena_take(arena, size);
    assert_true(cmsSaveProfileToMem(made, bytes, &size));
    cmsCloseProfile(made);
    cmsFreeToneCurve(curve);
    return (ip_bytes){bytes, size};
}

static void assert_little_cms_values(const ip_plan *plan, ip_bytes profile, test_random *random, ip_arena *arena) {
    ip_shape shape = plan->source;
    ip_image source = random_image(random, shape.width, shape.height, shape.channels, CONTENT_NOISE, arena), result;
    uint8_t *expected = ip_arena_copy(arena, source.pixels, source.stride);
    cmsHPROFILE from = cmsOpenProfileFromMem(profile.data, (cmsUInt32Number)profile.size), to = cmsCreate_sRGBProfile();
    cmsUInt32Number type = shape.channels == 3 ? TYPE_RGB_8 : TYPE_RGBA_8;
    cmsHTRANSFORM transform = cmsCreateTransform(from, type, to, type, INTENT_PERCEPTUAL, 0);
    cmsDoTransform(transform, expected, expected, (cmsUInt32Number)shape.width);
    cmsDeleteTransform(transform);
    cmsCloseProfile(from);
    cmsCloseProfile(to);
    for (ip_isa isa = IP_ISA_BASELINE; isa <= ip_isa_detect(); isa++) {
        ip_error error;
        assert_succeeds(ip_cpu_run(plan, &source, &(ip_cpu_options){isa, 1}, arena, &result, NULL, &error), error);
        assert_memory_equal(result.pixels, expected, (size_t)ip_row_bytes(shape));
    }
}

static void each_form_gives_little_cms_values(void **state) {
    (void)state;
    const struct {
        const cmsCIExyYTRIPLE *primaries;
        double black;
        const char *operation;
        bool by_bytes;
    } cases[] = {{&SRGB, 0, "table"},
                 {&P3, 0, "colour matrix", true},
                 {&PROPHOTO, 0, "colour matrix", true},
                 {&VAST, 0, "colour matrix", false},
                 {&P3, 0.15, "colour grid"}};
    test_random random = random_start();
    ip_error error;
    ip_pipeline *pipeline = ip_pipeline_parse("srgb", &error);
    ip_recipe recipe = ip_default_recipe(pipeline);
    for (size_t i = 0; i < 2 * IP_COUNT_OF(cases); i++) {
        ip_arena arena = {0};
        ip_plan plan;
        ip_plan_key key = {.shape = {random_between(&random, 90000, 100000), 1, 3 + (int)i % 2},
                           .profile = profile_of(cases[i / 2].primaries, cases[i / 2].black, &arena)};
        assert_succeeds(ip_recipe_plan(&recipe, key, &arena, &plan, &error), error);
        assert_little_cms_values(&plan, key.profile, &random, &arena);
        const ip_step *step = plan.steps[0];
        assert_string_equal(step->operation->name, cases[i / 2].operation);
        assert_in_range(step->asset.size, 0, 1 << 20);
        if (step->asset.size == sizeof(ip_matrix_asset))
            assert_int_equal(((const ip_matrix_asset *)step->asset.data)->bytes.usable, cases[i / 2].by_bytes);
        ip_arena_free(&arena);
    }
    ip_pipeline_free(pipeline);
}

static void the_whole_table_stands_in_for_tables_that_disagree(void **state) {
    (void)state;
    ip_arena arena = {0};
    ip_error error;
    ip_bytes profile = profile_of(&P3, 0, &arena), conversion = {0};
    ip_transform transform;
    assert_succeeds(ip_make_conversion(profile, 3, &arena, &conversion, &error), error);
    assert_succeeds(ip_transform_open(&transform, profile, (ip_bytes){0}, 3, 0, NULL, &error), error);
    assert_true(agrees(&transform, conversion));
    ip_matrix_conversion *wrong = ip_arena_copy(&arena, conversion.data, conversion.size);
    wrong->rows[1][2]++;
    assert_false(agrees(&transform, (ip_bytes){(const uint8_t *)wrong, sizeof *wrong}));
    make_whole_table(&transform, &arena, &conversion);
    assert_true(agrees(&transform, conversion));
    ip_transform_close(&transform);
    ip_arena_free(&arena);
}

#else

static void each_form_gives_little_cms_values(void **state) {
    (void)state;
    skip();
}

#define the_whole_table_stands_in_for_tables_that_disagree each_form_gives_little_cms_values

#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_form_gives_little_cms_values),
        cmocka_unit_test(the_whole_table_stands_in_for_tables_that_disagree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
