// Every valid JPEG of a supported kind is decoded on the GPU, to libjpeg-turbo's pixels.
#include "parity/gpu_decoder_trials.h"
#include "parity/jpeg_files.h"
#include "support/file_bytes.h"
#include "support/test.h"

#include <glob.h>
#include <stdio.h>

#define SIZE_SAMPLING (gpu_is_slow() ? 29 : 1)
#define RANDOM_FILES (gpu_is_slow() ? 120 : 1000)
#define LONGEST_SIDE (gpu_is_slow() ? 200 : 600)
#define LARGE_WIDTH (gpu_is_slow() ? 1000 : 4000)
#define LARGE_HEIGHT (LARGE_WIDTH / 4 * 3)

static void add_file(decoder_trials *trials, ip_bytes file, const jpeg_recipe *recipe, bool to_gray) {
    add_trial(trials, file, PATH_GPU, to_gray,
              "%dx%d, content %d, sampling %d, quality %d, restarts %d, codes %d, optimised %d, script %d",
              recipe->width, recipe->height, recipe->content, recipe->sampling, recipe->quality,
              recipe->restart_interval, recipe->codes, recipe->optimised, recipe->script);
}

static void add_recipe(decoder_trials *trials, test_random *random, jpeg_recipe recipe) {
    add_file(trials, make_jpeg(random, &recipe, &trials->arena), &recipe, random_between(random, 0, 3) == 0);
}

static void every_small_size_in_each_sampling(void **state) {
    (void)state;
    decoder_trials *trials = start_trials(&ip_gpu_jpeg_decoder, decompress_jpeg);
    test_random random = random_start();
    int count = 0;
    for (jpeg_sampling sampling = 0; sampling < SAMPLING_COMMON_COUNT; sampling++)
        for (int size = 0; size < 40 * 40; size++) {
            jpeg_recipe recipe = {1 + size % 40, 1 + size / 40, CONTENT_NOISE, sampling, .quality = 90};
            bool narrow = recipe.width <= 6 && recipe.height <= 3;
            if (!narrow && random_between(&random, 1, SIZE_SAMPLING) > 1)
                continue;
            add_file(trials, make_jpeg(&random, &recipe, &trials->arena), &recipe, false);
            count++;
        }
    assert_int_equal(finish_trials(trials), count);
}

static void random_sizes_qualities_tables_and_restarts(void **state) {
    (void)state;
    decoder_trials *trials = start_trials(&ip_gpu_jpeg_decoder, decompress_jpeg);
    test_random random = random_start();
    int count = test_rounds(RANDOM_FILES);
    for (int i = 0; i < count; i++)
        add_recipe(trials, &random, random_jpeg_recipe(&random, i % 2 ? LONGEST_SIDE : 40));
    assert_int_equal(finish_trials(trials), count);
}

static void random_scripts_among_files_of_one_scan(void **state) {
    (void)state;
    decoder_trials *trials = start_trials(&ip_gpu_jpeg_decoder, decompress_jpeg);
    test_random random = random_start();
    int count = test_rounds(RANDOM_FILES);
    for (int i = 0; i < count; i++) {
        int side = i % 3 ? 40 : LONGEST_SIDE / 2;
        add_recipe(trials, &random, i % 8 ? random_script_recipe(&random, side) : random_jpeg_recipe(&random, side));
    }
    assert_int_equal(finish_trials(trials), count);
}

// One end of block covers up to 32,767 blocks, which may still have bits to refine. Noise has no end of block at all.
static void scripts_with_long_runs_and_with_none(void **state) {
    (void)state;
    const jpeg_recipe recipes[] = {
        {LARGE_WIDTH, LARGE_HEIGHT, CONTENT_FLAT, SAMPLING_GRAY, 90, .script = SCRIPT_LIBJPEG},
        {LARGE_WIDTH / 4, LARGE_HEIGHT / 4, CONTENT_STRIPES, SAMPLING_422, 75, .script = SCRIPT_LIBJPEG},
        {LARGE_WIDTH / 4, LARGE_HEIGHT / 4, CONTENT_SMOOTH, SAMPLING_420, 95, 100, .script = SCRIPT_MOZJPEG},
        {LARGE_WIDTH / 8, LARGE_HEIGHT / 8, CONTENT_NOISE, SAMPLING_444, 100, .script = SCRIPT_LIBJPEG},
        {LARGE_WIDTH * 16, 3, CONTENT_SMOOTH, SAMPLING_420, 90, .script = SCRIPT_LIBJPEG},
    };
    decoder_trials *trials = start_trials(&ip_gpu_jpeg_decoder, decompress_jpeg);
    test_random random = random_start();
    for (size_t i = 0; i < IP_COUNT_OF(recipes); i++)
        add_recipe(trials, &random, recipes[i]);
    assert_int_equal(finish_trials(trials), IP_COUNT_OF(recipes));
}

static void large_files_that_resynchronise_late_or_never(void **state) {
    (void)state;
    const jpeg_recipe recipes[] = {
        {LARGE_WIDTH, LARGE_HEIGHT, CONTENT_FLAT, SAMPLING_420, .quality = 90},
        {LARGE_WIDTH, LARGE_HEIGHT, CONTENT_FLAT, SAMPLING_444, .quality = 90, .optimised = true},
        {LARGE_WIDTH, LARGE_HEIGHT, CONTENT_FLAT, SAMPLING_GRAY, .quality = 50, .restart_interval = 5000},
        {LARGE_WIDTH / 2, LARGE_HEIGHT / 2, CONTENT_STRIPES, SAMPLING_422, .quality = 75},
        {LARGE_WIDTH / 2, LARGE_HEIGHT / 2, CONTENT_NOISE, SAMPLING_420, .quality = 100},
        {LARGE_WIDTH / 3, LARGE_HEIGHT / 3, CONTENT_NOISE, SAMPLING_RGB, 100, .codes = CODES_BY_COMPONENT},
        {LARGE_WIDTH / 2, LARGE_HEIGHT / 2, CONTENT_EXTREMES, SAMPLING_444, .quality = 1},
        {65500, 3, CONTENT_SMOOTH, SAMPLING_420, .quality = 90},
        {3, 65500, CONTENT_SMOOTH, SAMPLING_440, .quality = 90, .restart_interval = 1},
    };
    decoder_trials *trials = start_trials(&ip_gpu_jpeg_decoder, decompress_jpeg);
    test_random random = random_start();
    for (size_t i = 0; i < IP_COUNT_OF(recipes); i++)
        add_recipe(trials, &random, recipes[i]);
    assert_int_equal(finish_trials(trials), IP_COUNT_OF(recipes));
}

// Like a product photograph or a scanned page: the flat runs are many, and each starts at another bit.
static void detail_between_flat_areas(void **state) {
    (void)state;
    decoder_trials *trials = start_trials(&ip_gpu_jpeg_decoder, decompress_jpeg);
    test_random random = random_start();
    for (int optimised = 0; optimised < 2; optimised++) {
        jpeg_recipe recipe = {LARGE_WIDTH, LARGE_HEIGHT, CONTENT_FLAT, SAMPLING_420, 90, .optimised = optimised};
        ip_image image = random_image(&random, recipe.width, recipe.height, 3, CONTENT_FLAT, &trials->arena);
        for (int spot = 0; spot < 12; spot++)
            ip_row(&image, random_between(&random, 0, recipe.height - 1))[random_between(&random, 0, 999)] ^= 0x80;
        add_file(trials, compress_jpeg(&image, &recipe, &trials->arena), &recipe, false);
    }
    assert_int_equal(finish_trials(trials), 2);
}

// Black and white at the coarsest quantisers give the largest coefficients that a picture can have.
static void extreme_blocks_at_every_low_quality(void **state) {
    (void)state;
    decoder_trials *trials = start_trials(&ip_gpu_jpeg_decoder, decompress_jpeg);
    test_random random = random_start();
    for (int quality = 1; quality <= 12; quality++) {
        jpeg_recipe recipe = {256, 32, CONTENT_EXTREMES, SAMPLING_GRAY, quality, .wide_quantisers = true};
        ip_image image = random_image(&random, recipe.width, recipe.height, 1, CONTENT_EXTREMES, &trials->arena);
        for (int y = 0; y < recipe.height; y++)
            for (int x = 0; x < recipe.width; x++)
                ip_row(&image, y)[x] = __builtin_parity((x & x / 8 & 7) | (y & x / 64 & 7) << 3 | y / 8 << 6) ? 255 : 0;
        add_file(trials, compress_jpeg(&image, &recipe, &trials->arena), &recipe, false);
    }
    assert_int_equal(finish_trials(trials), 12);
}

static decoder_path path_of_corpus_file(const char *name) {
    static const char *const other_kinds[] = {"arithmetic", "lossless", "x12_", "monkey12", "testimgari", "cmyk",
                                              "ycck",       "dnl",      "_410", "2x1_1x2",  "go_rgb"};
    for (size_t i = 0; i < IP_COUNT_OF(other_kinds); i++)
        if (strstr(name, other_kinds[i]))
            return PATH_CPU;
    return PATH_GPU;
}

static void corpus_files(void **state) {
    (void)state;
    char pattern[4096];
    snprintf(pattern, sizeof pattern, "%s/*/*.jp*g", require_corpus());
    decoder_trials *trials = start_trials(&ip_gpu_jpeg_decoder, decompress_jpeg);
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *name = strrchr(found.gl_pathv[i], '/') + 1;
        ip_bytes file = whole_file(found.gl_pathv[i], &trials->arena);
        add_trial(trials, file, path_of_corpus_file(name), false, "%s", name);
    }
    int decoded = finish_trials(trials);
    print_message("the GPU decoded %d of %zu files\n", decoded, found.gl_pathc);
    globfree(&found);
    assert_true(decoded > 0);
}

int main(int argc, char **argv) {
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_small_size_in_each_sampling),
        cmocka_unit_test(random_sizes_qualities_tables_and_restarts),
        cmocka_unit_test(random_scripts_among_files_of_one_scan),
        cmocka_unit_test(scripts_with_long_runs_and_with_none),
        cmocka_unit_test(large_files_that_resynchronise_late_or_never),
        cmocka_unit_test(detail_between_flat_areas),
        cmocka_unit_test(extreme_blocks_at_every_low_quality),
        cmocka_unit_test(corpus_files),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
