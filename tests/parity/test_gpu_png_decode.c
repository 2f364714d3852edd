// The GPU's PNG decoder against libpng.
#include "support/test.h"

#include "codec/png/decode/decoder.h"
#include "support/png_decoding_gpu.h"
#include "support/png_files.h"

#include <glob.h>
#include <stdio.h>

#define SCALE (gpu_is_slow() ? 1 : 8)

typedef struct trials {
    test_random random;
    ip_arena arena;
    ip_bytes files[IP_MAX_BATCH];
    int waiting, decoded;
} trials;

static trials start_trials(void) {
    require_gpu();
    return (trials){.random = random_start()};
}

// What the GPU does not reject, the CPU's reader takes too, and it has libpng's pixels.
static void run_waiting(trials *self) {
    png_gpu_files batch;
    ip_error error;
    assert_succeeds(png_gpu_open(&batch, self->files, self->waiting, &error) && png_gpu_decode(&batch, &error), error);
    for (int i = 0; i < self->waiting; i++) {
        if (batch.outcomes[i].decoder_rejected)
            continue;
        ip_image image, expected;
        assert_succeeds(png_gpu_fetch(&batch, i, &self->arena, &image, &error), error);
        if (!reference_png_decode(self->files[i], &self->arena, &expected) || !same_samples(&image, &expected))
            fail_msg("file %d, %dx%dx%d, is read unlike libpng", i, image.shape.width, image.shape.height,
                     image.shape.channels);
        assert_true(ip_png_decode_fast(self->files[i], ip_isa_detect(), &self->arena, &image));
        self->decoded++;
    }
    png_gpu_close(&batch);
    ip_arena_free(&self->arena);
    self->waiting = 0;
}

// False when the file is left to the CPU at once.
static bool add_trial(trials *self, ip_bytes file) {
    if (!png_gpu_accepts(file))
        return false;
    self->files[self->waiting++] = file;
    if (self->waiting == IP_MAX_BATCH)
        run_waiting(self);
    return true;
}

// Returns how many files the GPU decoded.
static int finish_trials(trials *self) {
    if (self->waiting)
        run_waiting(self);
    ip_arena_free(&self->arena);
    return self->decoded;
}

static void files_from_libpng_with_each_filter_and_level(void **state) {
    (void)state;
    trials self = start_trials();
    int accepted = 0, rounds = test_rounds(36 * SCALE);
    for (int round = 0; round < rounds; round++) {
        ip_image image = any_png_picture(&self.random, 2 << round % 17, round % PNG_PICTURE_KINDS, &self.arena);
        int filter = random_between(&self.random, 0, 6), filters = filter < 5 ? 8 << filter : ALL_PNG_FILTERS;
        accepted += add_trial(&self, reference_png_encode(&image, round % 7, filters, &self.arena));
    }
    assert_in_range(accepted, rounds * 3 / 4, rounds);
    assert_int_equal(finish_trials(&self), accepted);
}

static void images_of_many_rows_blocks_and_tiles(void **state) {
    (void)state;
    trials self = start_trials();
    static const int sizes[][3] = {{40, 1100, 3}, {2100, 514, 4}, {8200, 513, 1}, {1920, 1080, 3}, {511, 1025, 2}};
    int count = SCALE > 1 ? IP_COUNT_OF(sizes) : 1;
    for (int i = 0; i < count; i++) {
        for (test_content content = CONTENT_NOISE; content < CONTENT_COUNT; content++) {
            ip_image image = random_image(&self.random, sizes[i][0], sizes[i][1], sizes[i][2], content, &self.arena);
            ip_encoded own;
            ip_error error;
            assert_succeeds(
                ip_png_encode(&image, &(ip_metadata){0}, &(ip_encode_options){0}, &self.arena, &own, &error), error);
            bool by_libpng = (i + content) % 2 == 0;
            assert_true(add_trial(&self, by_libpng ? reference_png_encode(&image, 1, ALL_PNG_FILTERS, &self.arena)
                                                   : joined_file(own, &self.arena)));
        }
    }
    assert_int_equal(finish_trials(&self), count * CONTENT_COUNT);
}

// A few of these have codes that never fall into step.
static void any_valid_stream(void **state) {
    (void)state;
    trials self = start_trials();
    int accepted = 0;
    for (int round = test_rounds(38 * SCALE); round > 0; round--) {
        png_parts parts = random_png_parts(&self.random, 2 << round % 19, &self.arena);
        accepted += add_trial(&self, png_of_parts(parts, &self.arena));
    }
    assert_in_range(finish_trials(&self), accepted - accepted / 30, accepted);
}

// A damaged file stands among them in each round of the kinds.
static void palettes_small_depths_and_transparent_colors(void **state) {
    (void)state;
    trials self = start_trials();
    int rounds = test_rounds(2 * COLORED_PNG_KINDS * SCALE * SCALE);
    for (int round = 0; round < rounds; round++) {
        int width = random_between(&self.random, 1, round % 3 ? 900 : 9), height = random_between(&self.random, 1, 12);
        png_parts parts = colored_png_parts(&self.random, round % COLORED_PNG_KINDS, width, height, &self.arena);
        assert_true(add_trial(&self, png_of_parts(parts, &self.arena)));
        parts.height++;
        if (round % COLORED_PNG_KINDS == 0)
            add_trial(&self, png_of_parts(parts, &self.arena));
    }
    assert_int_equal(finish_trials(&self), rounds);
}

// Each block takes a pass. The pixels earn 2,816 of them, and the indices alone would earn 2,080.
static void patience_goes_by_the_pixels(void **state) {
    (void)state;
    enum { ZLIB_HEAD = 2, ONE_BIT_PALETTE = 7 };
    static const uint8_t empty_block[] = {0, 0, 0, 0xFF, 0xFF};
    for (size_t blocks = 2100; blocks <= 2900; blocks += 800) {
        trials self = start_trials();
        png_parts parts = colored_png_parts(&self.random, ONE_BIT_PALETTE, 4096, 64, &self.arena);
        ip_bytes plain = parts.zlib_stream;
        size_t size = plain.size + blocks * sizeof empty_block;
        uint8_t *stream = ip_arena_take(&self.arena, size), *end = mempcpy(stream, plain.data, ZLIB_HEAD);
        for (size_t i = 0; i < blocks; i++)
            end = mempcpy(end, empty_block, sizeof empty_block);
        memcpy(end, plain.data + ZLIB_HEAD, plain.size - ZLIB_HEAD);
        parts.zlib_stream = (ip_bytes){stream, size};
        assert_true(add_trial(&self, png_of_parts(parts, &self.arena)));
        assert_int_equal(finish_trials(&self), blocks == 2100);
    }
}

static void damaged_streams_are_rejected(void **state) {
    (void)state;
    trials self = start_trials();
    int rounds = test_rounds(64 * SCALE * SCALE);
    for (int round = 0; round < rounds; round++) {
        png_parts parts = random_png_parts(&self.random, 2 << round % 14, &self.arena);
        add_trial(&self, png_of_parts(damaged_png_parts(&self.random, parts, &self.arena), &self.arena));
    }
    assert_in_range(finish_trials(&self), 0, rounds / 4 + 2);
}

static void a_wrong_crc_is_rejected_alone(void **state) {
    (void)state;
    trials self = start_trials();
    png_parts parts = {2, 2, IP_PNG_GRAY, .zlib_stream = random_zlib_stream(&self.random, 2, 2, &self.arena)};
    for (size_t chunks = 1; chunks <= 8; chunks++) {
        parts.chunk_bytes = ip_divide_up(parts.zlib_stream.size, chunks);
        ip_bytes file = png_of_parts(parts, &self.arena);
        uint8_t *damaged = ip_arena_copy(&self.arena, file.data, file.size);
        damaged[IP_PNG_AFTER_IHDR + IP_PNG_CHUNK_HEAD + parts.chunk_bytes + chunks % 4] ^= 1;
        assert_true(add_trial(&self, (ip_bytes){damaged, file.size}) && add_trial(&self, file));
    }
    assert_int_equal(finish_trials(&self), 8);
}

static void the_corpus(void **state) {
    (void)state;
    char pattern[4096];
    snprintf(pattern, sizeof pattern, "%s/%s/*.png", require_corpus(), SCALE > 1 ? "p*" : "pngsuite");
    trials self = start_trials();
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    int valid = 0;
    for (size_t i = 0; i < found.gl_pathc; i++)
        valid += add_trial(&self, whole_file(found.gl_pathv[i], &self.arena)) && *basename(found.gl_pathv[i]) != 'x';
    globfree(&found);
    assert_true(valid > 20);
    assert_int_equal(finish_trials(&self), valid);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_from_libpng_with_each_filter_and_level),
        cmocka_unit_test(images_of_many_rows_blocks_and_tiles),
        cmocka_unit_test(any_valid_stream),
        cmocka_unit_test(palettes_small_depths_and_transparent_colors),
        cmocka_unit_test(patience_goes_by_the_pixels),
        cmocka_unit_test(damaged_streams_are_rejected),
        cmocka_unit_test(a_wrong_crc_is_rejected_alone),
        cmocka_unit_test(the_corpus),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
