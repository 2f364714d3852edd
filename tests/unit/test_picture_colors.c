// A picture's colours on their way through imgpipe_decode and imgpipe_encode.
#include "support/api.h"

static imgpipe_context *context;

// A gray pixel of 64, with a gAMA of 1. In sRGB it is 137.
static const char LINEAR_PNG[] = "\211PNG\15\12\32\12"
                                 "\0\0\0\15IHDR\0\0\0\1\0\0\0\1\10\0\0\0\0\72\176\233U"
                                 "\0\0\0\4gAMA\0\1\206\240\61\350\226\137"
                                 "\0\0\0\12IDATx\234cp\0\0\0B\0A\51\67\364\357"
                                 "\0\0\0\0IEND\256B\140\202";

static imgpipe_picture *decoded(const void *file, size_t size, bool to_srgb) {
    imgpipe_picture *picture;
    imgpipe_options options = {.struct_size = sizeof options, .to_srgb = to_srgb};
    assert_ok(imgpipe_decode(context, file, size, NULL, &options, &picture));
    return picture;
}

static int level_of(const imgpipe_picture *picture) {
    return *(const uint8_t *)imgpipe_picture_image(picture)->pixels;
}

static void every_format_shows_them_converted_once(void **state) {
    (void)state;
    static const char *const formats[] = {"png", "jpeg", "pnm"};
    for (int to_srgb = 0; to_srgb < 2; to_srgb++) {
        imgpipe_picture *original = decoded(LINEAR_PNG, sizeof LINEAR_PNG - 1, to_srgb);
        assert_int_equal(level_of(original), to_srgb ? 137 : 64);
        for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
            void *file;
            size_t size;
            imgpipe_options options = {.struct_size = sizeof options, .format = formats[i]};
            assert_ok(imgpipe_encode(context, imgpipe_picture_image(original), original, &options, &file, &size));
            imgpipe_picture *again = decoded(file, size, true);
            assert_int_equal(level_of(again), 137);
            imgpipe_picture_free(again);
            imgpipe_free(file);
        }
        imgpipe_picture_free(original);
    }
}

int main(void) {
    context = imgpipe_context_new();
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_format_shows_them_converted_once)};
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    imgpipe_context_free(context);
    return failed;
}
