// A build without the optional libraries. The two files that decide what it says are compiled here without them, and
// take the place of the library's own.
#undef IP_WITH_AVIF
#undef IP_WITH_HEIF
#undef IP_WITH_LCMS
#undef IP_WITH_TIFF
#undef IP_WITH_WEBP
#include "codec/formats.c"        // NOLINT(bugprone-suspicious-include)
#include "codec/metadata/color.c" // NOLINT(bugprone-suspicious-include)

#include "codec/loaded.h"
#include "support/test.h"

static void assert_names(const ip_error *error, ip_error_kind kind, const char *library) {
    assert_int_equal(error->kind, kind);
    if (!strstr(error->message, library))
        fail_msg("\"%s\" does not name %s", error->message, library);
}

static void reading_names_the_library(void **state) {
    (void)state;
    const struct {
        ip_bytes file;
        const char *library;
    } cases[] = {
        {IP_LITERAL("RIFF\4\0\0\0WEBP"), "libwebp"},
        {IP_LITERAL("II*\0\x08\0\0\0"), "libtiff"},
        {IP_LITERAL("\0\0\0\020ftypheic\0\0\0\0"), "libheif"},
        {IP_LITERAL("\0\0\0\020ftypavif\0\0\0\0"), "libheif"},
    };
    for (size_t i = 0; i < IP_COUNT_OF(cases); i++) {
        ip_arena arena = {0};
        ip_header header;
        ip_error error = {0};
        assert_false(ip_read_header(cases[i].file, &(ip_decode_options){.max_pixels = 1}, &arena, &header, &error));
        assert_names(&error, IP_ERROR_INPUT, cases[i].library);
    }
}

static void only_webp_and_avif_cannot_be_written(void **state) {
    (void)state;
    ip_error error = {0};
    assert_true(ip_format_check_writable(IP_FORMAT_TIFF, &error));
    assert_false(ip_format_check_writable(ip_format_named("webp"), &error));
    assert_names(&error, IP_ERROR_USAGE, "libwebp");
    error = (ip_error){0};
    assert_false(ip_format_check_writable(ip_format_named("avif"), &error));
    assert_names(&error, IP_ERROR_USAGE, "libavif");
}

static void only_a_profile_needs_little_cms(void **state) {
    (void)state;
    uint8_t pixel[IP_ROW_ALIGNMENT] = {0};
    uint8_t profile[128] = {[16] = 'C', 'M', 'Y', 'K', [36] = 'a', 'c', 's', 'p'};
    ip_image image = ip_image_at(pixel, (ip_shape){1, 1, 3});
    ip_error error = {0};
    ip_inks inks = {(const uint8_t[4]){0}, 4, false};
    assert_true(ip_convert_inks(inks, (ip_bytes){0}, &image, &error));
    assert_false(ip_convert_inks(inks, (ip_bytes){profile, sizeof profile}, &image, &error));
    assert_names(&error, IP_ERROR_INPUT, "lcms2");
}

static void a_library_that_was_removed_after_the_build_is_named(void **state) {
    (void)state;
    void *function = NULL;
    ip_error error = {0};
    assert_false(ip_load_functions("libimgpipe-absent.so.1", "function\0", (void *)&function, &error));
    assert_names(&error, IP_ERROR_INPUT, "libimgpipe-absent.so.1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reading_names_the_library),
        cmocka_unit_test(only_webp_and_avif_cannot_be_written),
        cmocka_unit_test(only_a_profile_needs_little_cms),
        cmocka_unit_test(a_library_that_was_removed_after_the_build_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
