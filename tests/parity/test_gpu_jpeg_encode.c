// The GPU's JPEG files against libjpeg-turbo's, byte for byte.
#include "gpu/codecs.h"
#include "pipeline/operation.h"
#include "support/file_bytes.h"
#include "support/fill_gpu.h"
#include "support/jpeg_options.h"
#include "support/test.h"

#include <glob.h>
#include <stdio.h>

enum { GUARD_BYTES = IP_GPU_ALIGNMENT, GUARD = 0xA5 };

static const ip_subsampling SAMPLINGS[] = {IP_SUBSAMPLING_420, IP_SUBSAMPLING_422, IP_SUBSAMPLING_444};
static const ip_metadata NO_METADATA = {.orientation = 1};

typedef struct sample {
    ip_image image;
    size_t room;   // 0 for the room that the encoder asks for
    bool rejected; // what must happen
} sample;

static ip_gpu_queue queue;
static bool queue_is_open;
static ip_arena arena;
static test_random chance;

static void start(void) {
    require_gpu();
    ip_error error;
    if (!queue_is_open)
        assert_succeeds(queue_is_open = ip_gpu_queue_open(&queue, 0, &error), error);
    ip_arena_reset(&arena);
}

// With the baseline instruction set, ip_encode is libjpeg-turbo.
static ip_encode_options jpeg_options(int quality, ip_subsampling subsampling) {
    return jpeg_options_of((int)subsampling, JPEG_PLAIN, quality, &chance);
}

static ip_encode_options any_effort(int kind, int quality) {
    return jpeg_options_of(kind, random_between(&chance, 0, JPEG_EFFORTS - 1), quality, &chance);
}

static ip_bytes cpu_file(const ip_image *image, const ip_metadata *metadata, const ip_encode_options *options) {
    ip_encoded file;
    ip_error error;
    assert_succeeds(ip_encode(image, metadata, options, &arena, &file, &error), error);
    return joined_file(file, &arena);
}

static ip_bytes framed(ip_bytes body, ip_shape shape, const ip_metadata *metadata, const ip_encode_options *options) {
    ip_encoded file = {.body = body};
    ip_error error;
    assert_succeeds(ip_gpu_jpeg_encoder.frame(shape, metadata, options, &arena, &file, &error), error);
    return joined_file(file, &arena);
}

static void *download(const void *device, size_t size) {
    void *host = ip_arena_take(&arena, size);
    ip_error error;
    ip_gpu_copy_down(&queue, host, device, size);
    assert_succeeds(ip_gpu_wait(&queue, &error), error);
    return host;
}

// Returns the outcomes. The encoder finds its scratch memory dirty, and must keep within what it asked for.
static const ip_gpu_outcome *encode_on_gpu(const sample *samples, int count, const ip_encode_options *options,
                                           ip_gpu_encoding *jobs) {
    size_t outcome_bytes = count * sizeof(ip_gpu_outcome), own = ip_gpu_rounded(outcome_bytes);
    ip_gpu_need total = {0};
    for (int i = 0; i < count; i++) {
        ip_gpu_need need;
        jobs[i].source = samples[i].image;
        assert_true(ip_gpu_jpeg_encoder.accepts(samples[i].image.shape, options, &jobs[i].room, &need));
        jobs[i].room = samples[i].room ? samples[i].room : jobs[i].room;
        own += ip_gpu_rounded(ip_image_bytes(samples[i].image.shape)) + ip_gpu_rounded(jobs[i].room + GUARD_BYTES);
        total.device_bytes += need.device_bytes;
        total.pinned_bytes += need.pinned_bytes;
    }
    total.device_bytes += own;
    ip_error error;
    assert_succeeds(ip_gpu_reserve(&queue, total, &error), error);
    fill_on_gpu(&queue, queue.device_memory.base, GUARD, total.device_bytes);

    ip_gpu_outcome *outcomes = ip_gpu_take(&queue, outcome_bytes);
    fill_on_gpu(&queue, outcomes, 0, outcome_bytes);
    for (int i = 0; i < count; i++) {
        size_t size = ip_image_bytes(samples[i].image.shape);
        jobs[i].source.pixels = ip_gpu_take(&queue, size);
        ip_gpu_copy_up(&queue, jobs[i].source.pixels, samples[i].image.pixels, size);
        jobs[i].body = ip_gpu_take(&queue, jobs[i].room + GUARD_BYTES);
        fill_on_gpu(&queue, jobs[i].body, GUARD, jobs[i].room + GUARD_BYTES);
        jobs[i].outcome = &outcomes[i];
    }
    ip_gpu_jpeg_encoder.enqueue(&queue, options, jobs, count);
    assert_true(queue.device_memory.used <= total.device_bytes && queue.pinned_memory.used <= total.pinned_bytes);
    return download(outcomes, outcome_bytes);
}

static void check_batch(const sample *samples, int count, ip_encode_options options, const ip_metadata *metadata) {
    ip_gpu_encoding jobs[IP_MAX_BATCH];
    const ip_gpu_outcome *outcomes = encode_on_gpu(samples, count, &options, jobs);
    for (int i = 0; i < count; i++) {
        ip_shape shape = samples[i].image.shape;
        size_t size = outcomes[i].body_size;
        assert_int_equal(outcomes[i].encoder_rejected, samples[i].rejected);
        assert_true(size <= jobs[i].room);
        const uint8_t *body = download(jobs[i].body, size + GUARD_BYTES);
        for (int j = 0; j < GUARD_BYTES; j++)
            assert_int_equal(body[size + j], GUARD);
        if (samples[i].rejected)
            continue;
        ip_bytes expected = cpu_file(&samples[i].image, metadata, &options);
        ip_bytes actual = framed((ip_bytes){body, size}, shape, metadata, &options);
        if (actual.size != expected.size || memcmp(actual.data, expected.data, actual.size) != 0)
            fail_msg("%dx%dx%d at quality %d, sampling %d, optimize %d: the files of %zu and %zu bytes differ",
                     shape.width, shape.height, shape.channels, options.quality, options.subsampling, options.optimize,
                     actual.size, expected.size);
    }
}

static void check_each_effort(const sample *samples, int count, ip_subsampling subsampling, int quality,
                              const ip_metadata *metadata) {
    for (jpeg_effort effort = JPEG_PLAIN; effort < JPEG_EFFORTS; effort++)
        check_batch(samples, count, jpeg_options_of((int)subsampling, effort, quality, &chance), metadata);
}

static sample drawn(int width, int height, int channels, test_content content) {
    return (sample){.image = random_image(&chance, width, height, channels, content, &arena)};
}

static sample random_sample(int longest_side) {
    int width = random_between(&chance, 1, longest_side), height = random_between(&chance, 1, longest_side);
    int channels = random_between(&chance, 0, 2) ? 3 : 1;
    return drawn(width, height, channels, random_between(&chance, 0, CONTENT_COUNT - 1));
}

static void every_size_to_40x40_in_each_sampling(void **state) {
    (void)state;
    enum { SIDE = 40 };
    for (int kind = 0; kind < JPEG_KINDS; kind++)
        for (int height = 1; height <= SIDE; height++) {
            start();
            sample samples[SIDE];
            for (int width = 1; width <= SIDE; width++)
                samples[width - 1] = drawn(width, height, kind == JPEG_GRAY ? 1 : 3, CONTENT_NOISE);
            check_batch(samples, SIDE, any_effort(kind, random_between(&chance, 80, 100)), &NO_METADATA);
        }
}

static void every_quality_on_mixed_batches(void **state) {
    (void)state;
    for (int round = 0; round < test_rounds(100); round++) {
        start();
        sample samples[5];
        for (size_t i = 0; i < IP_COUNT_OF(samples); i++)
            samples[i] = random_sample(i == 0 ? 400 : 130);
        check_batch(samples, IP_COUNT_OF(samples), any_effort(round % JPEG_KINDS, 100 - round % 100), &NO_METADATA);
    }
}

static void a_full_batch_with_metadata(void **state) {
    (void)state;
    start();
    static const uint8_t PROFILE[70000];
    ip_metadata metadata = {.icc = {PROFILE, sizeof PROFILE}, .dpi_x = 300, .dpi_y = 150, .orientation = 1};
    sample samples[IP_MAX_BATCH];
    for (int i = 0; i < IP_MAX_BATCH; i++)
        samples[i] = drawn(random_between(&chance, 1, 50), random_between(&chance, 1, 50), 3, i % CONTENT_COUNT);
    check_each_effort(samples, IP_MAX_BATCH, IP_SUBSAMPLING_420, 90, &metadata);
}

static void noise_at_quality_100_fits(void **state) {
    (void)state;
    for (size_t i = 0; i < IP_COUNT_OF(SAMPLINGS); i++) {
        start();
        sample samples[] = {drawn(256, 192, 1, CONTENT_NOISE), drawn(256, 192, 1, CONTENT_EXTREMES),
                            drawn(256, 192, 3, CONTENT_NOISE), drawn(256, 192, 3, CONTENT_EXTREMES)};
        check_each_effort(samples, IP_COUNT_OF(samples), SAMPLINGS[i], 100, &NO_METADATA);
    }
}

// A last tile of one flat gray block has 6 bits, fewer than the byte before it may need.
static void a_last_tile_shorter_than_a_byte(void **state) {
    (void)state;
    start();
    sample samples[32];
    for (size_t i = 0; i < IP_COUNT_OF(samples); i++) {
        samples[i] = drawn(193 * 8, 8, 1, CONTENT_NOISE);
        for (int y = 0; y < 8; y++)
            memset(ip_row(&samples[i].image, y) + 191 * 8, 77, 16);
    }
    check_each_effort(samples, IP_COUNT_OF(samples), IP_SUBSAMPLING_420, 75, &NO_METADATA);
}

static void the_longest_sides_and_a_large_flat_image(void **state) {
    (void)state;
    start();
    sample samples[] = {drawn(65500, 3, 3, CONTENT_SMOOTH), drawn(2, 65500, 1, CONTENT_NOISE),
                        drawn(4000, 3000, 3, CONTENT_FLAT)};
    check_each_effort(samples, IP_COUNT_OF(samples), IP_SUBSAMPLING_420, 90, &NO_METADATA);
}

static size_t body_size(const ip_image *image, const ip_encode_options *options) {
    return cpu_file(image, &NO_METADATA, options).size -
           framed((ip_bytes){0}, image->shape, &NO_METADATA, options).size;
}

static void a_body_that_overflows_its_room_is_rejected_alone(void **state) {
    (void)state;
    start();
    ip_encode_options options = jpeg_options(95, IP_SUBSAMPLING_420);
    ip_image image = drawn(200, 150, 3, CONTENT_NOISE).image;
    size_t size = body_size(&image, &options);
    sample samples[] = {{image, size, false}, {image, size - 1, true}, {image, 1, true}, {image, 0, false}};
    check_batch(samples, IP_COUNT_OF(samples), options, &NO_METADATA);
    options.optimize = true;
    check_batch(samples + 2, 2, options, &NO_METADATA);
}

// This black and white block, found by annealing, and its negative in turn take just over 128 bytes each.
static void a_tile_that_overflows_is_rejected_alone(void **state) {
    (void)state;
    start();
    static const uint8_t BLOCK[8] = {0x18, 0x9B, 0x50, 0xF0, 0x41, 0x3D, 0x33, 0xD6};
    sample samples[] = {drawn(90, 70, 1, CONTENT_NOISE), drawn(256, 144, 1, CONTENT_FLAT),
                        drawn(9, 9, 1, CONTENT_NOISE)};
    for (int y = 48; y < 96; y++)
        for (int x = 0; x < 256; x++)
            ip_row(&samples[1].image, y)[x] = (BLOCK[y % 8] >> (7 - x % 8) ^ x / 8) & 1 ? 255 : 0;
    samples[1].rejected = true;
    check_batch(samples, IP_COUNT_OF(samples), jpeg_options(100, IP_SUBSAMPLING_420), &NO_METADATA);
}

static void what_it_cannot_write_is_left_to_the_cpu(void **state) {
    (void)state;
    ip_encode_options options = jpeg_options(90, IP_SUBSAMPLING_420);
    size_t room;
    ip_gpu_need need;
    assert_false(
        ip_gpu_jpeg_encoder.accepts((ip_shape){.width = 65501, .height = 1, .channels = 3}, &options, &room, &need));
    options.progressive = true;
    assert_false(
        ip_gpu_jpeg_encoder.accepts((ip_shape){.width = 8, .height = 8, .channels = 3}, &options, &room, &need));
}

static bool load(const char *path, ip_image *image) {
    ip_bytes file = whole_file(path, &arena);
    ip_decode_options options = {.max_pixels = 1 << 26};
    ip_header header;
    ip_error error;
    return ip_read_header(file, &options, &arena, &header, &error) &&
           ip_image_allocate(image, header.shape, &arena, &error) &&
           ip_decode(file, &options, &arena, &header, image, &error);
}

static void the_pictures_of_the_corpus(void **state) {
    (void)state;
    char pattern[4096];
    snprintf(pattern, sizeof pattern, "%s/*/*.jpg", require_corpus());
    start();
    glob_t found;
    assert_int_equal(glob(pattern, 0, NULL, &found), 0);
    size_t checked = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        start();
        sample picture = {0};
        if (!load(found.gl_pathv[i], &picture.image))
            continue;
        check_batch(&picture, 1, any_effort(SAMPLINGS[i % 3], random_between(&chance, 50, 100)), &NO_METADATA);
        checked++;
    }
    assert_true(checked > found.gl_pathc / 2);
    globfree(&found);
}

// An argument picks the tests by a pattern, which keeps a run under compute-sanitizer short.
int main(int argument_count, char **arguments) {
    if (argument_count > 1)
        cmocka_set_test_filter(arguments[1]);
    chance = random_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_size_to_40x40_in_each_sampling),
        cmocka_unit_test(every_quality_on_mixed_batches),
        cmocka_unit_test(a_full_batch_with_metadata),
        cmocka_unit_test(noise_at_quality_100_fits),
        cmocka_unit_test(a_last_tile_shorter_than_a_byte),
        cmocka_unit_test(the_longest_sides_and_a_large_flat_image),
        cmocka_unit_test(a_body_that_overflows_its_room_is_rejected_alone),
        cmocka_unit_test(a_tile_that_overflows_is_rejected_alone),
        cmocka_unit_test(what_it_cannot_write_is_left_to_the_cpu),
        cmocka_unit_test(the_pictures_of_the_corpus),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    if (queue_is_open)
        ip_gpu_queue_close(&queue);
    ip_arena_free(&arena);
    return failures;
}
