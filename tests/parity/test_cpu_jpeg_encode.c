// imgpipe's own CPU encoder against libjpeg-turbo, which the baseline instruction set uses, byte for byte.
#include "codec/jpeg/choose_coding.h"
#include "codec/jpeg/encode/encoder.h"
#include "support/file_bytes.h"
#include "support/jpeg_options.h"
#include "support/test.h"

static ip_arena arena;
static test_random chance;

static ip_bytes encoded(const ip_image *image, const ip_encode_options *options) {
    ip_metadata metadata = {.orientation = 1};
    ip_encoded file;
    ip_error error;
    assert_succeeds(ip_encode(image, &metadata, options, &arena, &file, &error), error);
    return joined_file(file, &arena);
}

static void check_with(jpeg_effort effort, int width, int height, int kind, test_content content, int quality) {
    if (ip_isa_detect() == IP_ISA_BASELINE)
        skip();
    ip_arena_reset(&arena);
    ip_image image = random_image(&chance, width, height, kind == JPEG_GRAY ? 1 : 3, content, &arena);
    ip_encode_options options = jpeg_options_of(kind, effort, quality, &chance);
    ip_jpeg_coding coding;
    ip_jpeg_choose_coding(image.shape.channels, &options, &coding);
    assert_false(ip_jpeg_encoder_takes(image.shape, &options, &coding));
    ip_bytes expected = encoded(&image, &options);
    for (options.isa = IP_ISA_V3; options.isa <= ip_isa_detect(); options.isa++) {
        assert_true(ip_jpeg_encoder_takes(image.shape, &options, &coding));
        ip_bytes actual = encoded(&image, &options);
        if (actual.size != expected.size || memcmp(actual.data, expected.data, actual.size) != 0)
            fail_msg("%dx%d of kind %d at quality %d and effort %d differs with %s", width, height, kind, quality,
                     effort, ip_isa_name(options.isa));
    }
}

static void check(int width, int height, int kind, test_content content, int quality) {
    for (jpeg_effort effort = JPEG_PLAIN; effort < JPEG_EFFORTS; effort++)
        check_with(effort, width, height, kind, content, quality);
}

static void every_size_to_40x40_in_each_sampling(void **state) {
    (void)state;
    for (int kind = 0; kind < JPEG_KINDS; kind++)
        for (int height = 1; height <= 40; height++)
            for (int width = 1; width <= 40; width++)
                check(width, height, kind, CONTENT_NOISE, random_between(&chance, 80, 100));
}

static void every_quality_on_random_sizes(void **state) {
    (void)state;
    for (int round = 0; round < test_rounds(1000); round++)
        check(random_between(&chance, 1, 300), random_between(&chance, 1, 100),
              random_between(&chance, 0, JPEG_KINDS - 1), round / 100 % CONTENT_COUNT, 100 - round % 100);
}

static void the_dearest_pictures_and_the_longest_sides(void **state) {
    (void)state;
    for (int kind = 0; kind < JPEG_KINDS; kind++) {
        check(500, 300, kind, CONTENT_EXTREMES, 100);
        check(65500, 3, kind, CONTENT_NOISE, 100);
        check(2, 65500, kind, CONTENT_STRIPES, 100);
    }
}

int main(void) {
    chance = random_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_size_to_40x40_in_each_sampling),
        cmocka_unit_test(every_quality_on_random_sizes),
        cmocka_unit_test(the_dearest_pictures_and_the_longest_sides),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    ip_arena_free(&arena);
    return failures;
}
