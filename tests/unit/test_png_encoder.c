// The PNG encoders against libpng's reader.
#include "support/test.h"

#include "codec/png/huffman.h"
#include "support/pngs.h"

#include <libdeflate.h>

static ip_bytes encode(const ip_image *image, ip_encode_options options, ip_arena *arena) {
    ip_error error;
    ip_encoded parts;
    assert_succeeds(ip_png_encode(image, &(ip_metadata){.orientation = 1}, &options, arena, &parts, &error), error);
    return joined_file(parts, arena);
}

static void assert_holds(ip_bytes file, const ip_image *image, ip_arena *arena) {
    ip_image decoded;
    if (!reference_png_decode(file, arena, &decoded) || !same_samples(&decoded, image))
        fail_msg("libpng does not find the %dx%dx%d image", image->shape.width, image->shape.height,
                 image->shape.channels);
}

// libpng only warns of a wrong Adler-32 in a chunk of its own, so a stricter reader checks it.
static void assert_stream_is_exact(ip_bytes file, ip_shape shape, ip_arena *arena) {
    uint8_t *packed = ip_arena_take(arena, file.size), *end = packed;
    for (const uint8_t *chunk = file.data + 8; chunk < file.data + file.size; chunk += 12 + ip_png_number(chunk))
        if (memcmp(chunk + 4, "IDAT", 4) == 0)
            end = mempcpy(end, chunk + 8, ip_png_number(chunk));
    size_t size = ip_png_stream_bytes(shape), read = 0;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    enum libdeflate_result result = libdeflate_zlib_decompress_ex(inflater, packed, (size_t)(end - packed),
                                                                  ip_arena_take(arena, size), size, &read, NULL);
    libdeflate_free_decompressor(inflater);
    assert_int_equal(result, LIBDEFLATE_SUCCESS);
    assert_int_equal(read, end - packed);
}

// Every instruction set and several thread counts write one file, and it holds the image. Returns its size.
static size_t check_fast(ip_image image, ip_arena *arena) {
    ip_bytes first = encode(&image, (ip_encode_options){.isa = IP_ISA_BASELINE, .threads = 1}, arena);
    assert_holds(first, &image, arena);
    assert_stream_is_exact(first, image.shape, arena);
    for (ip_isa isa = IP_ISA_BASELINE; isa <= ip_isa_detect(); isa++) {
        ip_bytes other = encode(&image, (ip_encode_options){.isa = isa, .threads = 3 - (int)isa}, arena);
        assert_int_equal(other.size, first.size);
        assert_true(memcmp(other.data, first.data, first.size) == 0);
    }
    ip_arena_free(arena);
    return first.size;
}

static void random_pictures(void **state) {
    (void)state;
    test_random random = random_start();
    ip_arena arena = {0};
    for (int round = test_rounds(500); round > 0; round--)
        check_fast(any_png_picture(&random, 2 << round % 19, round % PNG_PICTURE_KINDS, &arena), &arena);
}

static void rows_that_end_around_a_strip(void **state) {
    (void)state;
    test_random random = random_start();
    ip_arena arena = {0};
    for (int width = IP_PNG_STRIP / 4 - 1; width <= IP_PNG_STRIP / 4 + 1; width++)
        check_fast(png_picture(&random, width, 3, 4, CONTENT_SMOOTH, &arena), &arena);
    for (int width = IP_PNG_STRIP - 2; width <= IP_PNG_STRIP; width++)
        check_fast(png_picture(&random, width, 2, 1, CONTENT_COUNT + RESIDUALS_RUNS, &arena), &arena);
}

static void noise_is_stored_and_a_flat_image_all_but_vanishes(void **state) {
    (void)state;
    test_random random = random_start();
    ip_arena arena = {0};
    assert_in_range(check_fast(png_picture(&random, 1000, 300, 1, CONTENT_NOISE, &arena), &arena), 300300, 300500);
    assert_in_range(check_fast(png_picture(&random, 2000, 500, 3, CONTENT_FLAT, &arena), &arena), 1, 3000000 / 100);
}

// Fibonacci weights make the deepest tree there is.
static void codes_are_complete_within_the_length_limit(void **state) {
    (void)state;
    for (int used = 2; used <= 26; used++) {
        ip_png_tree tree = {0};
        for (int symbol = 0, weight = 1, next = 1; symbol < used; symbol++, next += weight, weight = next - weight)
            tree.sorted[symbol] = weight << IP_PNG_SYMBOL_BITS | symbol;
        ip_png_code code;
        ip_png_build_code(&tree, used, &code);
        int space = 0;
        for (int symbol = 0; symbol < used; symbol++) {
            assert_in_range(tree.lengths[symbol], 1, symbol ? tree.lengths[symbol - 1] : IP_PNG_LONGEST_CODE);
            space += 1 << (IP_PNG_LONGEST_CODE - tree.lengths[symbol]);
        }
        assert_int_equal(space, 1 << IP_PNG_LONGEST_CODE);
        assert_int_equal(tree.lengths[0], ip_min(used - 1, IP_PNG_LONGEST_CODE));
    }
}

static void numbered_levels(void **state) {
    (void)state;
    test_random random = random_start();
    ip_arena arena = {0};
    for (int round = test_rounds(54); round > 0; round--) {
        ip_image image = any_png_picture(&random, 20000, random_between(&random, 0, PNG_PICTURE_KINDS - 1), &arena);
        assert_holds(encode(&image, (ip_encode_options){.png_level = 1 + round % 9}, &arena), &image, &arena);
        ip_arena_free(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_pictures),
        cmocka_unit_test(rows_that_end_around_a_strip),
        cmocka_unit_test(noise_is_stored_and_a_flat_image_all_but_vanishes),
        cmocka_unit_test(codes_are_complete_within_the_length_limit),
        cmocka_unit_test(numbered_levels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
