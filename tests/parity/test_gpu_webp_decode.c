// The GPU's decoder of lossy WebP against libwebp.
#include "support/test.h"

#ifdef IP_WITH_WEBP
#include "codec/bytes.h"
#include "parity/gpu_decoder_trials.h"
#include "parity/jpeg_files.h"

#include <webp/decode.h>
#include <webp/encode.h>

#define SCALE (gpu_is_slow() ? 1 : 8)

enum { FRAME_AT = 20, PLAIN_BYTES = 10 };

static bool decode_with_libwebp(ip_bytes file, ip_arena *arena, ip_image *image) {
    ip_shape shape = {.channels = 3};
    ip_error error;
    return WebPGetInfo(file.data, file.size, &shape.width, &shape.height) &&
           ip_image_allocate(image, shape, arena, &error) &&
           WebPDecodeRGBInto(file.data, file.size, image->pixels, ip_image_bytes(shape), (int)image->stride);
}

static ip_bytes encode_anyhow(test_random *random, int width, int height, ip_arena *arena) {
    ip_image image = random_image(random, width, height, 3, random_between(random, 0, CONTENT_COUNT - 1), arena);
    WebPConfig config;
    WebPPicture picture;
    WebPMemoryWriter writer;
    assert_true(WebPConfigInit(&config) && WebPPictureInit(&picture));
    config.quality = (float)ip_clamp(random_between(random, -10, 110), 0, 100);
    config.method = random_between(random, 0, 4); // from 3 on, libwebp writes one partition and skips nothing
    config.segments = random_between(random, 1, 4);
    config.partitions = random_between(random, 0, 3);
    config.filter_type = random_between(random, 0, 2) > 0;
    config.filter_strength = ip_max(random_between(random, -10, 100), 0);
    config.filter_sharpness = random_between(random, 0, 7);
    WebPMemoryWriterInit(&writer);
    picture.width = width;
    picture.height = height;
    picture.writer = WebPMemoryWrite;
    picture.custom_ptr = &writer;
    assert_true(WebPPictureImportRGB(&picture, image.pixels, (int)image.stride) && WebPEncode(&config, &picture));
    ip_bytes file = {ip_arena_copy(arena, writer.mem, writer.size), writer.size};
    WebPPictureFree(&picture);
    WebPMemoryWriterClear(&writer);
    return file;
}

static void add_encoded(decoder_trials *trials, test_random *random, int width, int height) {
    add_trial(trials, encode_anyhow(random, width, height, &trials->arena), PATH_GPU, false, "%dx%d", width, height);
}

static void files_from_libwebp_of_any_size_and_settings(void **state) {
    (void)state;
    decoder_trials *trials = start_trials(&ip_gpu_webp_decoder, decode_with_libwebp);
    test_random random = random_start();
    int count = test_rounds(200 * SCALE);
    for (int i = 0; i < count; i++) {
        int longest = i % 4 == 0 ? 6 : i % 4 == 1 ? (gpu_is_slow() ? 90 : 400) : 50;
        add_encoded(trials, &random, random_between(&random, 1, longest), random_between(&random, 1, longest));
    }
    add_encoded(trials, &random, WEBP_MAX_DIMENSION, 3);
    add_encoded(trials, &random, 3, gpu_is_slow() ? 1000 : WEBP_MAX_DIMENSION);
    assert_int_equal(finish_trials(trials), count + 2);
}

// Any bytes are a partition, so these have the modes, segments and filters that libwebp never writes.
static ip_bytes random_frame(test_random *random, ip_arena *arena) {
    enum { MODE_BYTES = 600, TOKEN_BYTES = 2000, PARTITIONS = 8, SHOWN = 0x10 };
    size_t size = FRAME_AT + PLAIN_BYTES + MODE_BYTES + (size_t)(PARTITIONS + 1) * TOKEN_BYTES;
    uint8_t *file = ip_arena_take(arena, size);
    for (size_t i = 0; i < size; i++)
        file[i] = (uint8_t)random_next(random);
    uint8_t *at = ip_put_le32(ip_put_bytes(file, IP_LITERAL("RIFF")), (uint32_t)size - 8);
    at = ip_put_le32(ip_put_bytes(at, IP_LITERAL("WEBPVP8 ")), (uint32_t)size - FRAME_AT);
    at = ip_put_le24(at, MODE_BYTES << 5 | SHOWN | (uint32_t)random_between(random, 0, 3) << 1);
    at = ip_put_bytes(at, IP_LITERAL("\x9d\x01\x2a"));
    for (int side = 0; side < 2; side++)
        at = ip_put_le16(at, (uint32_t)random_between(random, 1, 48));
    at += MODE_BYTES;
    for (int i = 1; i < PARTITIONS; i++)
        at = ip_put_le24(at, TOKEN_BYTES);
    return (ip_bytes){file, size};
}

static void frames_of_random_bytes(void **state) {
    (void)state;
    decoder_trials *trials = start_trials(&ip_gpu_webp_decoder, decode_with_libwebp);
    test_random random = random_start();
    int count = test_rounds(600 * SCALE);
    for (int i = 0; i < count; i++)
        add_trial(trials, random_frame(&random, &trials->arena), PATH_EITHER, false, "random frame %d", i);
    assert_in_range(finish_trials(trials), count / 5, count - 1); // the others have blocks that are too large
}

// The container's sizes are put right, so that it is the frame that ends early.
static ip_bytes cut_short(ip_bytes file, size_t size, ip_arena *arena) {
    uint8_t *copy = ip_arena_copy(arena, file.data, size);
    ip_put_le32(copy + 4, (uint32_t)size - 8);
    ip_put_le32(copy + FRAME_AT - 4, (uint32_t)size - FRAME_AT);
    return (ip_bytes){copy, size};
}

static void damaged_files_give_libwebp_s_pixels_or_go_to_the_cpu(void **state) {
    (void)state;
    decoder_trials *trials = start_trials(&ip_gpu_webp_decoder, decode_with_libwebp);
    test_random random = random_start();
    int count = test_rounds(600 * SCALE);
    for (int i = 0; i < count; i++) {
        ip_arena *arena = &trials->arena;
        ip_bytes file = encode_anyhow(&random, random_between(&random, 1, 40), random_between(&random, 1, 40), arena);
        if (i % 3 == 0)
            file = cut_short(file, file.size - 2 * (size_t)random_between(&random, 1, 3), arena);
        else
            file = mutate_bytes(&random, file, FRAME_AT, file.size, arena);
        add_trial(trials, file, PATH_EITHER, false, "damaged file %d", i);
    }
    assert_in_range(finish_trials(trials), count / 20, count - 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_from_libwebp_of_any_size_and_settings),
        cmocka_unit_test(frames_of_random_bytes),
        cmocka_unit_test(damaged_files_give_libwebp_s_pixels_or_go_to_the_cpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
#else
int main(void) {
    return 0;
}
#endif
