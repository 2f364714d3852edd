// The public header alone, as a program that links the library sees it.
#include "support/api.h"

#include <pthread.h>

enum { GUARD = 0xA5 };

static imgpipe_context *context;

static imgpipe_pipeline *parsed(const char *text) {
    imgpipe_pipeline *pipeline;
    assert_ok(imgpipe_pipeline_parse(context, text, &pipeline));
    return pipeline;
}

static uint8_t *at(const imgpipe_image *image, int x, int y) {
    return (uint8_t *)image->pixels + (size_t)y * image->stride + (size_t)x * image->channels;
}

// The memory ends with the last sample, so that AddressSanitizer sees any read beyond it.
static imgpipe_image noise(test_random *random, int width, int height, int channels, int gap) {
    imgpipe_image image = {.stride = (size_t)width * channels + gap, .width = width, .height = height};
    image.channels = channels;
    size_t size = imgpipe_image_bytes(&image) - (size_t)gap;
    uint8_t *bytes = image.pixels = malloc(size);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)random_next(random);
    return image;
}

static void assert_same_pixels(const imgpipe_image *a, const imgpipe_image *b) {
    assert_true(a->width == b->width && a->height == b->height && a->channels == b->channels);
    for (int y = 0; y < a->height; y++)
        assert_memory_equal(at(a, 0, y), at(b, 0, y), (size_t)a->width * a->channels);
}

static void require_drops_bare_pixels(void **state) {
    (void)state;
    uint8_t pixels[4][8] = {{0, 9}};
    imgpipe_image source = {.pixels = pixels, .stride = 8, .width = 8, .height = 4, .channels = 1};
    imgpipe_pipeline *pipeline = parsed("require:short=4,std=1");
    assert_ok(imgpipe_apply(context, pipeline, &source, NULL, NULL));
    pixels[0][1] = 0;
    assert_refused(imgpipe_apply(context, pipeline, &source, NULL, NULL), IMGPIPE_DROPPED, "std 0 is below 1");
    source.height = 3;
    assert_refused(imgpipe_apply(context, pipeline, &source, NULL, NULL), IMGPIPE_DROPPED, "short side 3 is below 4");
    imgpipe_pipeline_free(pipeline);
}

static void applies_at_any_address_and_stride(void **state) {
    (void)state;
    test_random random = random_start();
    imgpipe_pipeline *pipeline = parsed("gray transpose");
    for (int round = 0; round < test_rounds(100); round++) {
        imgpipe_image target, source = noise(&random, random_between(&random, 1, 70), random_between(&random, 1, 70), 3,
                                             random_between(&random, 0, 20));
        assert_ok(imgpipe_result_shape(context, pipeline, &source, NULL, &target));
        target.stride += (size_t)random_between(&random, 0, 20);
        size_t offset = (size_t)random_between(&random, 0, 17), size = offset + imgpipe_image_bytes(&target);
        uint8_t *memory = memset(malloc(size), GUARD, size), *expected = memset(malloc(size), GUARD, size);
        target.pixels = memory + offset;
        assert_ok(imgpipe_apply(context, pipeline, &source, &target, NULL));

        for (int y = 0; y < source.height; y++) {
            for (int x = 0; x < source.width; x++) {
                const uint8_t *rgb = at(&source, x, y);
                expected[offset + (size_t)x * target.stride + (size_t)y] =
                    (uint8_t)((19595 * rgb[0] + 38470 * rgb[1] + 7471 * rgb[2] + 32768) >> 16);
            }
        }
        assert_memory_equal(memory, expected, size);
        free(memory);
        free(expected);
        free(source.pixels);
    }
    imgpipe_pipeline_free(pipeline);
}

static void the_target_may_be_the_source(void **state) {
    (void)state;
    _Alignas(16) uint8_t pixels[32 + IMGPIPE_PADDING] = {1, 2, [16] = 3, 4};
    imgpipe_image image = {.pixels = pixels, .stride = 16, .width = 2, .height = 2, .channels = 1, .padded = true};
    imgpipe_pipeline *pipeline = parsed("transpose");
    assert_ok(imgpipe_apply(context, pipeline, &image, &image, NULL));
    assert_ok(imgpipe_apply(context, NULL, &image, &image, NULL));
    assert_memory_equal(pixels, ((uint8_t[32]){1, 3, [16] = 2, 4}), 32);
    imgpipe_pipeline_free(pipeline);
}

static void makes_planar_floats_and_measures(void **state) {
    (void)state;
    uint8_t pixels[] = {0, 255, 51, 255, 255, 51};
    float planes[6];
    imgpipe_image target, source = {.pixels = pixels, .width = 2, .height = 1, .channels = 3};
    imgpipe_pipeline *pipeline = parsed("histogram:as=counts normalize planar");
    assert_true(imgpipe_pipeline_measures(pipeline));
    assert_ok(imgpipe_result_shape(context, pipeline, &source, NULL, &target));
    assert_true(target.planar && target.sample == IMGPIPE_F32 && imgpipe_image_bytes(&target) == sizeof planes);
    const char *json;
    assert_refused(imgpipe_measurements(context, &json), IMGPIPE_ERROR_USAGE, "must follow");

    target.pixels = planes;
    assert_ok(imgpipe_apply(context, pipeline, &source, &target, NULL));
    assert_memory_equal(planes, ((float[]){0, 1, 1, 1, 0.2F, 0.2F}), sizeof planes);
    assert_ok(imgpipe_apply(context, pipeline, &source, NULL, NULL));
    assert_ok(imgpipe_measurements(context, &json));
    assert_ptr_equal(strstr(json, "{\"counts\":[[1,0,"), json);
    assert_non_null(strstr(json, ",0,1],[0,"));
    assert_non_null(strstr(json, ",0,2],[0,"));
    imgpipe_pipeline_free(pipeline);
}

static imgpipe_picture *through_a_file(const imgpipe_image *image, const imgpipe_options *options) {
    void *file;
    size_t size;
    imgpipe_picture *picture;
    assert_ok(imgpipe_encode(context, image, NULL, options, &file, &size));
    assert_refused(imgpipe_decode(context, file, size / 2, NULL, NULL, &picture), IMGPIPE_ERROR_INPUT, "truncated");
    assert_null(picture);
    assert_ok(imgpipe_decode(context, file, size, NULL, NULL, &picture));
    imgpipe_free(file);
    return picture;
}

static void encodes_and_decodes_in_memory(void **state) {
    (void)state;
    test_random random = random_start();
    imgpipe_options options = {.struct_size = sizeof options, .format = "png"};
    for (int channels = 1; channels <= 4; channels++) {
        imgpipe_image image = noise(&random, 37, 21, channels, channels - 1);
        imgpipe_picture *picture = through_a_file(&image, &options);
        assert_same_pixels(imgpipe_picture_image(picture), &image);
        imgpipe_picture_free(picture);
        free(image.pixels);
    }
}

static void flattens_for_a_format_without_alpha(void **state) {
    (void)state;
    uint8_t clear[16 * 16 * 4] = {0};
    imgpipe_options options = {.struct_size = sizeof options, .format = "pnm", .background = "#102030"};
    imgpipe_picture *picture =
        through_a_file(&(imgpipe_image){.pixels = clear, .width = 16, .height = 16, .channels = 4}, &options);
    assert_memory_equal(at(imgpipe_picture_image(picture), 14, 15), "\x10\x20\x30\x10\x20\x30", 6);
    imgpipe_picture_free(picture);
}

static void refuses_wrong_arguments(void **state) {
    (void)state;
    uint8_t pixels[128] = {0};
    const imgpipe_image good = {.pixels = pixels, .width = 4, .height = 2, .channels = 3};
    imgpipe_image bad[] = {good, good, good, good, good};
    const char *causes[] = {"1 to 4 channels", "stride", "must not be NULL", "8-bit", "planar"};
    bad[0].channels = 5;
    bad[1].stride = 11;
    bad[2].pixels = NULL;
    bad[3].sample = IMGPIPE_F32;
    bad[4].planar = true;
    for (size_t i = 0; i < IP_COUNT_OF(bad); i++)
        assert_refused(imgpipe_apply(context, NULL, &bad[i], NULL, NULL), IMGPIPE_ERROR_USAGE, causes[i]);

    imgpipe_pipeline *pipeline = parsed("transpose");
    assert_refused(imgpipe_apply(context, pipeline, &good, &good, NULL), IMGPIPE_ERROR_USAGE, "2x4x3");
    imgpipe_pipeline_free(pipeline);
    assert_refused(imgpipe_pipeline_parse(context, "blurr", &pipeline), IMGPIPE_ERROR_USAGE, "did you mean 'blur'");
    assert_null(pipeline);

    void *file;
    size_t size;
    imgpipe_options options = {.struct_size = sizeof options, .max_pixels = 7};
    assert_refused(imgpipe_apply(context, NULL, &good, NULL, &options), IMGPIPE_ERROR_INPUT, "limit");
    assert_refused(imgpipe_encode(context, &good, NULL, NULL, &file, &size), IMGPIPE_ERROR_USAGE, "format");
    options.format = "jpeg";
    assert_refused(imgpipe_encode(context, &bad[3], NULL, &options, &file, &size), IMGPIPE_ERROR_USAGE, "npy");
    options.quality = 101;
    assert_refused(imgpipe_encode(context, &good, NULL, &options, &file, &size), IMGPIPE_ERROR_USAGE, "quality");

    assert_int_equal(imgpipe_apply(NULL, NULL, &good, NULL, NULL), IMGPIPE_ERROR_MEMORY);
    assert_ok(imgpipe_apply(context, NULL, &good, NULL, NULL));
    assert_string_equal(imgpipe_message(context), "");
}

static void takes_structs_of_other_releases(void **state) {
    (void)state;
    imgpipe_image target, source = {.width = 4, .height = 2, .channels = 3};
    struct {
        imgpipe_options known;
        uint64_t added;
    } later = {.known = {.struct_size = sizeof later}};
    assert_ok(imgpipe_result_shape(context, NULL, &source, &later.known, &target));
    later.added = 1;
    assert_refused(imgpipe_result_shape(context, NULL, &source, &later.known, &target), IMGPIPE_ERROR_USAGE, "later");

    imgpipe_options earlier = {.struct_size = offsetof(imgpipe_options, max_pixels), .max_pixels = 1};
    assert_ok(imgpipe_result_shape(context, NULL, &source, &earlier, &target));
    earlier.struct_size = 0;
    assert_refused(imgpipe_result_shape(context, NULL, &source, &earlier, &target), IMGPIPE_ERROR_USAGE, "sizeof");
}

// Programs that are already built rely on these numbers. A new member goes at the end, and leaves no padding after it.
static void keeps_the_layout_of_release_1_0(void **state) {
    (void)state;
    const size_t pairs[][2] = {
        {sizeof(imgpipe_image), 40},
        {offsetof(imgpipe_image, padded), 33},
        {offsetof(imgpipe_options, to_srgb), 35},
        {offsetof(imgpipe_options, max_pixels), 48},
        {offsetof(imgpipe_job, use_standard_streams), 84},
        {offsetof(imgpipe_job, user), 112},
        {offsetof(imgpipe_file, resumed), 60},
        {offsetof(imgpipe_progress, seconds), 56},
        {offsetof(imgpipe_timing, seconds), 16},
        {offsetof(imgpipe_summary, timing_count), 344},
        {offsetof(imgpipe_parameter, positional), 41},
        {offsetof(imgpipe_stage, measures), 56},
        {offsetof(imgpipe_cpu, memory), 16},
        {offsetof(imgpipe_gpu, memory), 32},
    };
    for (size_t i = 0; i < IP_COUNT_OF(pairs); i++)
        assert_int_equal(pairs[i][0], pairs[i][1]);
}

typedef struct blurring {
    const imgpipe_pipeline *pipeline;
    imgpipe_image source, target;
    bool worked;
} blurring;

static void *blur_often(void *argument) {
    blurring *work = argument;
    imgpipe_context *own = imgpipe_context_new();
    work->worked = true;
    for (int round = 0; round < 50; round++)
        work->worked &= imgpipe_apply(own, work->pipeline, &work->source, &work->target, NULL) == IMGPIPE_OK;
    imgpipe_context_free(own);
    return NULL;
}

static void threads_share_a_pipeline(void **state) {
    (void)state;
    enum { THREADS = 4 };
    test_random random = random_start();
    imgpipe_pipeline *pipeline = parsed("blur:2 histogram");
    blurring work[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        work[i] = (blurring){pipeline, noise(&random, 90, 70, i + 1, i), noise(&random, 90, 70, i + 1, 0), false};
        assert_int_equal(pthread_create(&threads[i], NULL, blur_often, &work[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        assert_true(work[i].worked);
        assert_ok(imgpipe_apply(context, pipeline, &work[i].source, &work[i].source, NULL));
        assert_same_pixels(&work[i].source, &work[i].target);
        free(work[i].source.pixels);
        free(work[i].target.pixels);
    }
    imgpipe_pipeline_free(pipeline);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(applies_at_any_address_and_stride), cmocka_unit_test(require_drops_bare_pixels),
        cmocka_unit_test(the_target_may_be_the_source),      cmocka_unit_test(makes_planar_floats_and_measures),
        cmocka_unit_test(encodes_and_decodes_in_memory),     cmocka_unit_test(flattens_for_a_format_without_alpha),
        cmocka_unit_test(refuses_wrong_arguments),           cmocka_unit_test(takes_structs_of_other_releases),
        cmocka_unit_test(keeps_the_layout_of_release_1_0),   cmocka_unit_test(threads_share_a_pipeline),
    };
    context = imgpipe_context_new();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    imgpipe_context_free(context);
    return failures;
}
