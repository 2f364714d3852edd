// imgpipe's own CPU decoder against libjpeg-turbo, with each instruction set that has one.
#include "codec/jpeg/decode/decoder.h"
#include "codec/jpeg/script.h"
#include "cpu/streaming.h"
#include "parity/jpeg_files.h"
#include "parity/random_pipeline.h"
#include "support/test.h"

enum { GUARD = 0xA5 };

static ip_arena arena;
static test_random chance;

static void start(void) {
    if (ip_isa_detect() == IP_ISA_BASELINE)
        skip();
    ip_arena_reset(&arena);
}

static uint8_t expected_sample(const ip_image *expected, int x, int y, int channel, int channels) {
    const uint8_t *pixel = ip_row(expected, y) + (size_t)x * expected->shape.channels;
    if (channels == expected->shape.channels)
        return pixel[channel];
    return (uint8_t)((19595 * pixel[0] + 38470 * pixel[1] + 7471 * pixel[2] + 32768) >> 16);
}

static void compare(const ip_image *actual, const ip_image *expected, ip_rect part, ip_isa isa) {
    int channels = actual->shape.channels;
    for (int y = part.y; y < part.y + part.height; y++) {
        for (int i = part.x * channels; i < (part.x + part.width) * channels; i++)
            if (ip_row(actual, y)[i] != expected_sample(expected, i / channels, y, i % channels, channels))
                fail_msg("%dx%dx%d with %s differs at %d, %d", actual->shape.width, actual->shape.height, channels,
                         ip_isa_name(isa), i / channels, y);
        for (size_t i = ip_padded_stride(actual->shape); i < actual->stride; i++)
            assert_int_equal(ip_row(actual, y)[i], GUARD);
    }
}

static ip_image by_libjpeg(ip_bytes file, ip_shape shape) {
    ip_decode_options options = {.isa = IP_ISA_BASELINE};
    ip_header header = {.format = IP_FORMAT_JPEG, .shape = shape};
    ip_image image;
    ip_error error;
    assert_succeeds(ip_image_allocate(&image, shape, &arena, &error), error);
    assert_succeeds(ip_decode(file, &options, &arena, &header, &image, &error), error);
    assert_int_equal(header.notes, 0);
    return image;
}

static bool decodes_with(ip_isa isa, ip_bytes file, ip_shape shape, ip_rect part, bool gray) {
    ip_jpeg_decoder *decoder = ip_jpeg_decoder_open(file, shape, part, isa, &arena);
    if (!decoder)
        return false;
    ip_image actual = {.shape = shape};
    actual.shape.channels = gray ? 1 : shape.channels;
    actual.stride = ip_padded_stride(actual.shape) + IP_ROW_ALIGNMENT;
    actual.pixels = memset(ip_arena_take(&arena, actual.stride * shape.height), GUARD, actual.stride * shape.height);
    for (int y = part.y, end; y < part.y + part.height; y = end) {
        end = random_between(&chance, y + 1, part.y + part.height);
        ip_jpeg_decoder_read(decoder, &actual, y, end);
    }
    if (!ip_jpeg_decoder_finish(decoder))
        return false;
    ip_image expected = by_libjpeg(file, shape);
    compare(&actual, &expected, part, isa);
    return true;
}

// Whatever it decodes must be sound to libjpeg-turbo too, and have its pixels.
static bool decodes(ip_bytes file, bool cropped, bool gray) {
    ip_jpeg_frame frame;
    ip_jpeg_script script;
    if (!ip_jpeg_parse_frame(file, &frame) && !ip_jpeg_parse_script(file, &frame, &script))
        return false;
    ip_shape shape = {.width = frame.width, .height = frame.height, .channels = frame.component_count};
    ip_rect part = {0, 0, shape.width, shape.height};
    if (cropped) {
        part.x = random_between(&chance, 0, shape.width - 1);
        part.y = random_between(&chance, 0, shape.height - 1);
        part.width = random_between(&chance, 1, shape.width - part.x);
        part.height = random_between(&chance, 1, shape.height - part.y);
    }
    bool decoded = true;
    for (ip_isa isa = IP_ISA_V3; isa <= ip_isa_detect(); isa++)
        decoded &= decodes_with(isa, file, shape, part, gray);
    return decoded;
}

static void every_size_to_40x40_in_each_sampling(void **state) {
    (void)state;
    for (jpeg_sampling sampling = 0; sampling < SAMPLING_COMMON_COUNT; sampling++)
        for (int height = 1; height <= 40; height++)
            for (int width = 1; width <= 40; width++) {
                start();
                jpeg_recipe recipe = {width, height, CONTENT_NOISE, sampling, .quality = 90};
                assert_int_equal(decodes(make_jpeg(&chance, &recipe, &arena), false, false), width > 4);
            }
}

static void parts_of_random_files_in_colour_and_gray(void **state) {
    (void)state;
    for (int round = 0; round < test_rounds(800); round++) {
        start();
        jpeg_recipe recipe = random_jpeg_recipe(&chance, round % 8 ? 150 : 500);
        bool decoded = decodes(make_jpeg(&chance, &recipe, &arena), round % 3 > 0, round % 5 < 2);
        assert_int_equal(decoded, recipe.width > 4 && recipe.sampling != SAMPLING_RGB);
    }
}

static jpeg_recipe random_progressive_recipe(int longest_side) {
    jpeg_recipe recipe = random_script_recipe(&chance, longest_side);
    recipe.script = recipe.script == SCRIPT_SEQUENTIAL ? SCRIPT_LIBJPEG : recipe.script;
    return recipe;
}

static void parts_of_random_progressive_files(void **state) {
    (void)state;
    for (int round = 0; round < test_rounds(400); round++) {
        start();
        jpeg_recipe recipe = random_progressive_recipe(round % 16 ? 80 : 400);
        bool decoded = decodes(make_jpeg(&chance, &recipe, &arena), round % 3 > 0, round % 5 < 2);
        assert_int_equal(decoded, recipe.width > 4 && recipe.sampling != SAMPLING_RGB);
    }
}

static void the_longest_runs_of_blocks_and_an_unfinished_script(void **state) {
    (void)state;
    start();
    jpeg_recipe recipe = {2000, 1200, CONTENT_FLAT, SAMPLING_GRAY, 90, .script = SCRIPT_LIBJPEG};
    assert_true(decodes(make_jpeg(&chance, &recipe, &arena), false, false));
    recipe = (jpeg_recipe){64, 64, CONTENT_SMOOTH, SAMPLING_420, 90, .script = SCRIPT_UNFINISHED};
    assert_false(decodes(make_jpeg(&chance, &recipe, &arena), false, false));
}

// Raising the quantisers takes the blocks across the limit of libjpeg-turbo's 16-bit arithmetic.
static void coefficients_around_the_limit(void **state) {
    (void)state;
    int count = test_rounds(3000), decoded = 0;
    for (int round = 0; round < count; round++) {
        start();
        jpeg_recipe recipe = {8, 8, (test_content)(round % CONTENT_COUNT), SAMPLING_GRAY, .quality = 100};
        ip_bytes file = make_jpeg(&chance, &recipe, &arena);
        uint8_t *quantisers = (uint8_t *)file.data + frame_of(file).components[0].quantisers + 1;
        for (int k = 0, largest = 1 << random_between(&chance, 2, 8); k < IP_JPEG_BLOCK_AREA; k++)
            quantisers[k] = (uint8_t)random_between(&chance, 1, largest - 1);
        decoded += decodes(file, false, false);
    }
    assert_in_range(decoded, count / 10, count - count / 10);
}

static void mutated_files(void **state) {
    (void)state;
    int count = test_rounds(4500), decoded = 0;
    for (int round = 0; round < count; round++) {
        start();
        jpeg_recipe recipe = round % 5 < 2 ? random_progressive_recipe(40) : random_jpeg_recipe(&chance, 60);
        ip_bytes file = make_jpeg(&chance, &recipe, &arena);
        size_t scan = frame_of(file).scan_offset;
        file = mutate_bytes(&chance, file, round % 3 ? scan : 0, round % 3 ? file.size : scan, &arena);
        decoded += decodes(file, round % 2, false);
    }
    assert_in_range(decoded, count / 20, count - count / 20);
}

static void rows_out_of_order_are_refused(void **state) {
    (void)state;
    start();
    jpeg_recipe recipe = {64, 64, CONTENT_NOISE, SAMPLING_420, .quality = 90};
    ip_bytes file = make_jpeg(&chance, &recipe, &arena);
    ip_image image = random_image(&chance, 64, 64, 3, CONTENT_FLAT, &arena);
    ip_jpeg_decoder *decoder = ip_jpeg_decoder_open(file, image.shape, (ip_rect){0, 0, 64, 64}, IP_ISA_V3, &arena);
    ip_jpeg_decoder_read(decoder, &image, 48, 64);
    ip_jpeg_decoder_read(decoder, &image, 0, 48);
    assert_false(ip_jpeg_decoder_finish(decoder));
}

static void assert_same_image(const ip_image *actual, const ip_image *expected, const char *pipeline) {
    assert_true(ip_same_shape(actual->shape, expected->shape));
    for (int y = 0; y < ip_row_count(actual->shape); y++)
        if (memcmp(ip_row(actual, y), ip_row(expected, y), (size_t)ip_row_bytes(actual->shape)) != 0)
            fail_msg("row %d differs after '%s'", y, pipeline);
}

// Returns whether the pipeline ran while the file was decoded. It frees the pipeline.
static bool streams(ip_pipeline *pipeline, int width, int height, int orientation) {
    jpeg_recipe jpeg = {width, height, CONTENT_NOISE, random_between(&chance, 0, SAMPLING_411), .quality = 60};
    jpeg.script = random_between(&chance, 0, 2) ? SCRIPT_ONE_SCAN : SCRIPT_LIBJPEG;
    ip_recipe recipe = ip_default_recipe(pipeline);
    recipe.max_pixels = 1 << 21;
    ip_workshop shop = ip_workshop_for(&recipe);
    ip_work work = {.input = make_jpeg(&chance, &jpeg, &arena), .output_format = IP_FORMAT_NPY};
    assert_succeeds(ip_work_read_header(&shop, &work), work.error);
    work.header.metadata.orientation = orientation;

    ip_cpu_options options = {recipe.isa, 1, NULL};
    ip_image actual, expected, source = by_libjpeg(work.input, work.header.shape);
    bool streamed = ip_cpu_run_while_decoding(&shop, &work, &options, &actual);
    if (streamed) {
        const ip_plan *plan = &ip_work_plan(&shop, &work)->plan;
        assert_succeeds(ip_cpu_run(plan, &source, &options, &arena, &expected, NULL, &work.error), work.error);
        assert_same_image(&actual, &expected, pipeline->text);
    }
    ip_workshop_free(&shop);
    ip_pipeline_free(pipeline);
    return streamed;
}

static void the_usual_pipelines_run_while_decoding(void **state) {
    (void)state;
    static const char *const TEXTS[] = {"",
                                        "gray",
                                        "histogram",
                                        "gray blur:3 transpose histogram",
                                        "resize:fit=200",
                                        "resize:short=128,filter=bilinear crop:100",
                                        "gray crop:301x77,x=333,y=400",
                                        "blur:9 crop:64",
                                        "resize:fill=90x200",
                                        "crop:20,x=5000,y=10",
                                        "crop:20,x=10,y=5000",
                                        "resize:31x17,filter=nearest",
                                        "flip:horizontal crop:50,x=3,y=3"};
    ip_error error;
    for (size_t i = 0; i < IP_COUNT_OF(TEXTS); i++) {
        start();
        assert_true(streams(ip_pipeline_parse(TEXTS[i], &error), 701, 503, 1));
    }
    assert_false(streams(ip_pipeline_parse("flip:vertical", &error), 701, 503, 1));
}

static void random_pipelines_give_the_same_while_decoding(void **state) {
    (void)state;
    int count = test_rounds(100), streamed = 0;
    for (int round = 0; round < count; round++) {
        start();
        streamed += streams(random_chain(&chance), random_between(&chance, 5, 600), random_between(&chance, 1, 400),
                            round % 2 ? 1 : random_between(&chance, 1, 8));
    }
    assert_true(streamed >= count / 2);
}

int main(void) {
    chance = random_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_size_to_40x40_in_each_sampling),
        cmocka_unit_test(parts_of_random_files_in_colour_and_gray),
        cmocka_unit_test(parts_of_random_progressive_files),
        cmocka_unit_test(the_longest_runs_of_blocks_and_an_unfinished_script),
        cmocka_unit_test(coefficients_around_the_limit),
        cmocka_unit_test(mutated_files),
        cmocka_unit_test(rows_out_of_order_are_refused),
        cmocka_unit_test(the_usual_pipelines_run_while_decoding),
        cmocka_unit_test(random_pipelines_give_the_same_while_decoding),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    ip_arena_free(&arena);
    return failures;
}
