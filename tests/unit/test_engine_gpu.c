// How the engine spreads its workers over GPUs, and in which order they take slow files.
#include "engine/engine.h"
#include "support/scratch.h"
#include "support/test.h"

#include <fcntl.h>
#include <unistd.h>

enum { TICKETS = 40 };

static atomic_uint devices_seen;
static int device_count;

static void close_item(void *user, ip_item *item) {
    (void)user;
    close(item->descriptor);
}

static void run_feed(ip_feed *feed, int threads) {
    ip_error error;
    ip_pipeline *pipeline = ip_pipeline_parse("crop:4", &error);
    ip_recipe recipe = ip_default_recipe(pipeline);
    ip_engine_options options = {&recipe, {.mode = IP_DEVICE_GPU, .local_rank = -1}, threads, (size_t)256 << 20};
    ip_engine *engine = ip_engine_open(&options, &error);
    assert_non_null(engine);
    ip_engine_submit(engine, feed);
    assert_succeeds(ip_engine_wait(engine, feed, &error), error);
    ip_engine_close(engine, NULL);
    ip_pipeline_free(pipeline);
}

// It holds each worker up until all GPUs have one, so that the first cannot take every ticket.
static void note_device(void *user, ip_ticket *ticket) {
    (void)user;
    devices_seen |= 1U << ip_gpu_current();
    for (int tries = 0; __builtin_popcount(devices_seen) < device_count && tries < 1000; tries++)
        usleep(1000);
    ip_set_error(&ticket->work.error, IP_ERROR_INPUT, "there is no file");
}

static bool ignore_result(void *user, int worker, const ip_work *work, ip_error *error) {
    (void)user, (void)worker, (void)work, (void)error;
    return true;
}

static void test_every_gpu_gets_workers_whatever_the_threads(void **state) {
    (void)state;
    require_gpu();
    ip_error error;
    setenv("EMULATED_GPU_COUNT", "8", true);
    device_count = ip_min(ip_gpu_count(&error), 8);
    run_feed(&(ip_feed){TICKETS, {note_device, close_item}, {ignore_result}}, 2);
    unsetenv("EMULATED_GPU_COUNT");
    assert_true(__builtin_popcount(devices_seen) >= device_count);
}

static bool is_slow(size_t index) {
    return index % 4 == 3;
}

static void open_png(void *user, ip_ticket *ticket) {
    (void)user;
    ticket->item.descriptor = open(is_slow(ticket->work.index) ? "slow.png" : "quick.png", O_RDONLY);
    ticket->item.size = (size_t)lseek(ticket->item.descriptor, 0, SEEK_END);
}

static void write_png(const char *path, int side) {
    ip_arena arena = {0};
    ip_error error;
    test_random random = random_start();
    ip_image image = random_image(&random, side, side, 3, CONTENT_FLAT, &arena);
    ip_encoded file;
    ip_encode_options options = {.format = IP_FORMAT_PNG, .threads = 1};
    assert_succeeds(ip_encode(&image, &(ip_metadata){0}, &options, &arena, &file, &error), error);
    ip_text whole = {0};
    ip_text_add_bytes(&whole, file.head.data, file.head.size);
    ip_text_add_bytes(&whole, file.body.data, file.body.size);
    ip_text_add_bytes(&whole, file.tail.data, file.tail.size);
    scratch_write(path, (ip_bytes){(const uint8_t *)whole.data, whole.length});
    ip_text_free(&whole);
    ip_arena_free(&arena);
}

typedef struct arrivals {
    atomic_int count;
    int places[TICKETS];
} arrivals;

static bool note_arrival(void *user, int worker, const ip_work *work, ip_error *error) {
    (void)worker;
    arrivals *seen = user;
    seen->places[work->index] = ++seen->count;
    *error = work->error;
    return work->error.kind == IP_ERROR_NONE;
}

static void test_slow_files_are_put_off_and_all_arrive_once(void **state) {
    (void)state;
    require_gpu();
    write_png("quick.png", 8);
    write_png("slow.png", 400);
    for (size_t patience = 0; patience <= TICKETS; patience = 7 * patience + 5) {
        arrivals seen = {0};
        ip_feed feed = {TICKETS, {open_png, close_item}, {note_arrival, &seen}, .patience = patience};
        run_feed(&feed, 1);
        assert_int_equal(seen.count, TICKETS);
        for (size_t i = 0; i < TICKETS; i++)
            assert_true(seen.places[i] > 0);
        assert_int_equal(feed.backlog.first_index > 0, patience > 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_gpu_gets_workers_whatever_the_threads),
        scratch_test(test_slow_files_are_put_off_and_all_arrive_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
