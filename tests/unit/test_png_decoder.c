// The fast PNG reader against libpng.
#include "support/test.h"

#include "codec/png/decode/decoder.h"
#include "support/png_files.h"

#include <glob.h>
#include <stdio.h>

static const ip_decode_options unlimited = {.max_pixels = UINT64_MAX};

// Whether the fast reader takes the file. All instruction sets agree on that, and give libpng's pixels.
static bool check_fast(ip_bytes file, ip_arena *arena) {
    ip_header header;
    ip_error error;
    if (!ip_png_read_header(file, &unlimited, arena, &header, &error))
        return false;
    ip_image expected;
    bool valid = reference_png_decode(file, arena, &expected), taken = false;
    for (ip_isa isa = IP_ISA_BASELINE; isa <= ip_isa_detect(); isa++) {
        ip_image image;
        assert_succeeds(ip_image_allocate(&image, header.shape, arena, &error), error);
        memset(image.pixels, 0xA5, ip_image_bytes(image.shape));
        bool read = ip_png_decode_fast(file, isa, arena, &image);
        assert_true(isa == IP_ISA_BASELINE || read == taken);
        taken = read;
        if (read && !(valid && same_samples(&image, &expected)))
            fail_msg("%s reads a %dx%dx%d file unlike libpng", ip_isa_name(isa), image.shape.width, image.shape.height,
                     image.shape.channels);
    }
    return taken;
}

static void files_from_libpng_with_each_filter_and_level(void **state) {
    (void)state;
    test_random random = random_start();
    ip_arena arena = {0};
    for (int round = test_rounds(300); round > 0; round--) {
        ip_image image = any_png_picture(&random, 2 << round % 17, round % PNG_PICTURE_KINDS, &arena);
        int filter = random_between(&random, 0, 6), filters = filter < 5 ? 8 << filter : ALL_PNG_FILTERS;
        assert_true(check_fast(reference_png_encode(&image, random_between(&random, 0, 7), filters, &arena), &arena));
        ip_arena_free(&arena);
    }
}

static void any_valid_stream(void **state) {
    (void)state;
    test_random random = random_start();
    ip_arena arena = {0};
    for (int round = test_rounds(400); round > 0; round--) {
        png_parts parts = random_png_parts(&random, 2 << round % 20, &arena);
        if (round % 7 == 0)
            parts.chunk_bytes = (size_t)random_between(&random, 1, 9);
        assert_true(check_fast(png_of_parts(parts, &arena), &arena));
        ip_arena_free(&arena);
    }
}

static void palettes_small_depths_and_transparent_colors(void **state) {
    (void)state;
    test_random random = random_start();
    ip_arena arena = {0};
    for (int round = test_rounds(12 * COLORED_PNG_KINDS); round > 0; round--) {
        int width = random_between(&random, 1, round % 3 ? 200 : 9), height = random_between(&random, 1, 100);
        png_parts parts = colored_png_parts(&random, round % COLORED_PNG_KINDS, width, height, &arena);
        assert_true(check_fast(png_of_parts(parts, &arena), &arena));
        ip_arena_free(&arena);
    }
}

static void irregular_transparency_is_left_to_libpng(void **state) {
    (void)state;
    static const uint8_t bytes[] = {0, 4, 0, 1, 1, 1, 0, 0, 0, 0, 0, 0};
    static const png_parts cases[] = {
        {.color_type = IP_PNG_GRAY, .depth = 2, .alphas = {bytes, 2}}, // a level beyond the depth
        {.color_type = IP_PNG_GRAY, .depth = 8, .alphas = {bytes, 1}},
        {.color_type = IP_PNG_RGB, .depth = 8, .alphas = {bytes, 6}},
        {.color_type = IP_PNG_RGB, .depth = 8, .alphas = {bytes, 2}},
        {.color_type = IP_PNG_GRAY_ALPHA, .depth = 8, .alphas = {bytes, 4}},
        {.color_type = IP_PNG_PALETTE, .depth = 1, .palette = {bytes, 12}, .alphas = {bytes, 3}},
        {.color_type = IP_PNG_PALETTE, .depth = 8, .palette = {bytes, 6}, .alphas = {bytes, 3}},
    };
    test_random random = random_start();
    ip_arena arena = {0};
    for (size_t i = 0; i < IP_COUNT_OF(cases); i++) {
        png_parts parts = cases[i];
        int row_bytes = parts.color_type == IP_PNG_RGB ? 3 : parts.color_type == IP_PNG_GRAY_ALPHA ? 2 : 1;
        parts.width = parts.height = 1;
        parts.zlib_stream = random_zlib_stream(&random, row_bytes, 1, &arena);
        parts.chunk_bytes = parts.zlib_stream.size;
        assert_false(check_fast(png_of_parts(parts, &arena), &arena));
        parts.alphas.size = 0;
        assert_true(check_fast(png_of_parts(parts, &arena), &arena));
    }
    ip_arena_free(&arena);
}

static void damaged_streams_are_left_to_libpng(void **state) {
    (void)state;
    test_random random = random_start();
    ip_arena arena = {0};
    int rounds = test_rounds(1500), taken = 0;
    for (int round = 0; round < rounds; round++) {
        png_parts parts = damaged_png_parts(&random, random_png_parts(&random, 2 << round % 14, &arena), &arena);
        taken += check_fast(png_of_parts(parts, &arena), &arena);
        ip_arena_free(&arena);
    }
    assert_in_range(taken, 0, rounds / 4 + 2);
}

static bool decodes(ip_bytes file, ip_arena *arena, ip_image *image) {
    ip_decode_options options = {.max_pixels = 1 << 24, .isa = ip_isa_detect()};
    ip_header header;
    ip_error error;
    return ip_png_read_header(file, &options, arena, &header, &error) &&
           ip_image_allocate(image, header.shape, arena, &error) &&
           ip_png_decode(file, &options, arena, &header, image, &error);
}

static void every_changed_byte_and_every_cut_fails(void **state) {
    (void)state;
    test_random random = random_start();
    ip_arena arena = {0};
    png_parts parts = {9, 5, IP_PNG_RGB, .zlib_stream = random_zlib_stream(&random, 27, 5, &arena), .chunk_bytes = 50};
    ip_bytes file = png_of_parts(parts, &arena);
    ip_image image;
    assert_true(decodes(file, &arena, &image));
    for (size_t at = 0; at < file.size; at++) {
        uint8_t *changed = ip_arena_copy(&arena, file.data, file.size);
        changed[at] ^= 1;
        if (decodes((ip_bytes){changed, file.size}, &arena, &image))
            fail_msg("a change of byte %zu of %zu goes unseen", at, file.size);
        assert_false(decodes((ip_bytes){ip_arena_copy(&arena, file.data, at + 1), at}, &arena, &image));
    }
    ip_arena_free(&arena);
}

static void a_wrong_adler_fails_in_any_chunk(void **state) {
    (void)state;
    test_random random = random_start();
    ip_arena arena = {0};
    ip_bytes sound = random_zlib_stream(&random, 40, 40, &arena);
    uint8_t *stream = ip_arena_copy(&arena, sound.data, sound.size);
    stream[sound.size - 1] ^= 1;
    for (size_t apart = 0; apart <= 8; apart++) {
        png_parts parts = {40, 40, IP_PNG_GRAY, .zlib_stream = {stream, sound.size}, .chunk_bytes = sound.size - apart};
        ip_image image;
        assert_false(decodes(png_of_parts(parts, &arena), &arena, &image));
    }
    ip_arena_free(&arena);
}

static void pngsuite_reads_as_with_libpng(void **state) {
    (void)state;
    char pattern[4096];
    snprintf(pattern, sizeof pattern, "%s/pngsuite/*.png", require_corpus());
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    int failures = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        ip_arena arena = {0};
        const char *name = basename(found.gl_pathv[i]);
        ip_bytes file = whole_file(found.gl_pathv[i], &arena);
        ip_image image, expected;
        bool read = decodes(file, &arena, &image);
        if (read != (name[0] != 'x'))
            fail_msg("%s %s", name, read ? "is read" : "fails");
        if (read && !(reference_png_decode(file, &arena, &expected) && same_samples(&image, &expected)))
            fail_msg("%s does not have libpng's pixels", name);
        failures += !read;
        check_fast(file, &arena);
        ip_arena_free(&arena);
    }
    globfree(&found);
    assert_int_equal(failures, 14);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_from_libpng_with_each_filter_and_level),
        cmocka_unit_test(any_valid_stream),
        cmocka_unit_test(palettes_small_depths_and_transparent_colors),
        cmocka_unit_test(irregular_transparency_is_left_to_libpng),
        cmocka_unit_test(damaged_streams_are_left_to_libpng),
        cmocka_unit_test(every_changed_byte_and_every_cut_fails),
        cmocka_unit_test(a_wrong_adler_fails_in_any_chunk),
        cmocka_unit_test(pngsuite_reads_as_with_libpng),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
