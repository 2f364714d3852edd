// The GPU's PNG files equal the CPU's, which tests/unit/test_png_encoder.c holds against libpng.
#include "support/test.h"

#include "codec/png/fast.h"
#include "support/png_encoding_gpu.h"
#include "support/pngs.h"

static const ip_metadata metadata = {.dpi_x = 300, .dpi_y = 72, .orientation = 1};

static void assert_equals_cpu(const png_gpu_batch *batch, int index, const ip_image *image, ip_arena *arena) {
    ip_error error;
    ip_encode_options options = {.format = IP_FORMAT_PNG, .isa = ip_isa_detect(), .threads = 1};
    ip_encoded on_cpu, on_gpu = {.body = {batch->bodies[index], batch->outcomes[index].body_size}};
    assert_succeeds(ip_png_encode(image, &metadata, &options, arena, &on_cpu, &error), error);
    assert_succeeds(ip_gpu_png_encoder.frame(image->shape, &metadata, &options, arena, &on_gpu, &error), error);
    ip_bytes expected = joined_file(on_cpu, arena), actual = joined_file(on_gpu, arena);
    assert_false(batch->outcomes[index].encoder_rejected);
    if (actual.size != expected.size || memcmp(actual.data, expected.data, actual.size) != 0)
        fail_msg("image %d, %dx%dx%d: the GPU's %zu bytes are not the CPU's %zu", index, image->shape.width,
                 image->shape.height, image->shape.channels, actual.size, expected.size);
}

static void check_batch(const ip_image *images, int count, ip_arena *arena) {
    png_gpu_batch batch;
    ip_error error;
    assert_succeeds(png_gpu_load(&batch, images, count, &error), error);
    assert_succeeds(png_gpu_encode(&batch, &error) && png_gpu_download(&batch, &error), error);
    for (int i = 0; i < count; i++)
        assert_equals_cpu(&batch, i, &images[i], arena);
    ip_gpu_queue_close(&batch.queue);
    ip_arena_free(arena);
}

static void a_full_batch_of_small_images(void **state) {
    (void)state;
    require_gpu();
    test_random random = random_start();
    ip_arena arena = {0};
    ip_image images[IP_MAX_BATCH];
    for (int round = test_rounds(1); round > 0; round--) {
        for (int i = 0; i < IP_MAX_BATCH; i++)
            images[i] = any_png_picture(&random, 2 << i % 13, i % PNG_PICTURE_KINDS, &arena);
        check_batch(images, IP_MAX_BATCH, &arena);
    }
}

static void images_of_several_strips(void **state) {
    (void)state;
    require_gpu();
    test_random random = random_start();
    ip_arena arena = {0};
    ip_image images[PNG_PICTURE_KINDS];
    for (int round = test_rounds(3); round > 0; round--) {
        for (int kind = 0; kind < PNG_PICTURE_KINDS; kind++)
            images[kind] = any_png_picture(&random, 4 * IP_PNG_STRIP, kind, &arena);
        check_batch(images, PNG_PICTURE_KINDS, &arena);
    }
}

static void rows_that_end_around_a_strip(void **state) {
    (void)state;
    require_gpu();
    test_random random = random_start();
    ip_arena arena = {0};
    ip_image images[5];
    for (int i = 0; i < 4; i++)
        images[i] = png_picture(&random, IP_PNG_STRIP - 2 + i, 1 + i % 2, 1, CONTENT_SMOOTH, &arena);
    images[4] = png_picture(&random, IP_PNG_STRIP, 2, 3, CONTENT_COUNT + RESIDUALS_RUNS, &arena);
    check_batch(images, 5, &arena);
}

static void a_body_that_overflows_its_room_is_rejected_alone(void **state) {
    (void)state;
    require_gpu();
    test_random random = random_start();
    ip_arena arena = {0};
    ip_image noise = png_picture(&random, 400, 400, 1, CONTENT_NOISE, &arena), images[] = {noise, noise};
    png_gpu_batch batch;
    ip_error error;
    assert_succeeds(png_gpu_load(&batch, images, 2, &error), error);
    batch.encodings[0].room--;
    assert_succeeds(png_gpu_encode(&batch, &error) && png_gpu_download(&batch, &error), error);
    assert_true(batch.outcomes[0].encoder_rejected);
    assert_equals_cpu(&batch, 1, &noise, &arena);
    ip_gpu_queue_close(&batch.queue);
    ip_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_full_batch_of_small_images),
        cmocka_unit_test(images_of_several_strips),
        cmocka_unit_test(rows_that_end_around_a_strip),
        cmocka_unit_test(a_body_that_overflows_its_room_is_rejected_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
