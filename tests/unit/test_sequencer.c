// Items from many threads come out in order, and wait on disk beyond the budget.
#include "job/sink/sequencer.h"
#include "support/test.h"

#include <stdatomic.h>

enum { COUNT = 3000, THREADS = 6, LARGEST = 300, BUDGET = 2000 };

typedef struct trial {
    ip_sequencer sequencer;
    atomic_size_t next_to_put;
    atomic_int failures;
    size_t consumed, wrong, last_number;
    size_t refused_number; // 0: none
} trial;

static size_t size_of(size_t number) {
    return 1 + number * 7919 % LARGEST;
}

static bool consume(void *user, size_t number, const uint8_t *bytes, ip_error *error) {
    trial *run = user;
    run->wrong += run->consumed++ > 0 && number <= run->last_number;
    run->last_number = number;
    for (size_t i = 0; i < size_of(number); i++)
        run->wrong += bytes[i] != (uint8_t)(number + i);
    return number == 0 || number != run->refused_number || ip_fail(error, IP_ERROR_OUTPUT, "refused");
}

static void put(trial *run, size_t number) {
    uint8_t bytes[LARGEST];
    size_t size = size_of(number);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(number + i);
    ip_bytes parts[] = {{bytes, size / 3}, {NULL, 0}, {bytes + size / 3, size - size / 3}};
    ip_error error;
    run->failures += !ip_sequencer_put(&run->sequencer, number, parts, 3, &error);
}

static void start(trial *run) {
    ip_error error;
    run->sequencer = (ip_sequencer){.count = COUNT, .budget = BUDGET, .consume = consume, .user = run};
    assert_succeeds(ip_sequencer_start(&run->sequencer, &error), error);
}

static void finish(trial *run, size_t consumed, int failures) {
    ip_error error;
    assert_succeeds(ip_sequencer_drain(&run->sequencer, &error), error);
    ip_sequencer_free(&run->sequencer);
    assert_int_equal(run->consumed, consumed);
    assert_int_equal(run->failures, failures);
    assert_int_equal(run->wrong, 0);
}

// Like a worker with a batch, each thread holds items back, so the one next in line may be its own.
static void *put_batches(void *user) {
    trial *run = user;
    for (size_t first; (first = atomic_fetch_add(&run->next_to_put, 10)) < COUNT;)
        for (size_t number = first + 10; number-- > first;)
            put(run, number);
    return NULL;
}

static void put_from_threads(trial *run) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, put_batches, run), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void test_many_threads(void **state) {
    (void)state;
    trial run = {0};
    start(&run);
    put_from_threads(&run);
    assert_int_equal(run.consumed, COUNT);
    finish(&run, COUNT, 0);
}

static void test_memory_stays_within_the_budget_while_the_first_item_is_missing(void **state) {
    (void)state;
    trial run = {0};
    start(&run);
    for (size_t number = COUNT; --number > 0;)
        put(&run, number);
    assert_int_equal(run.consumed, 0);
    assert_in_range(run.sequencer.held_bytes, 1, BUDGET);
    put(&run, 0);
    finish(&run, COUNT, 0);
}

static void test_one_thread_hears_of_a_failure_and_nothing_follows_it(void **state) {
    (void)state;
    trial run = {.refused_number = 1234};
    start(&run);
    put_from_threads(&run);
    finish(&run, 1235, 1);
}

static void test_draining_passes_over_items_that_never_came(void **state) {
    (void)state;
    trial run = {0};
    start(&run);
    for (size_t number = 1; number < COUNT; number += 3)
        put(&run, number);
    finish(&run, COUNT / 3, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_many_threads),
        cmocka_unit_test(test_memory_stays_within_the_budget_while_the_first_item_is_missing),
        cmocka_unit_test(test_one_thread_hears_of_a_failure_and_nothing_follows_it),
        cmocka_unit_test(test_draining_passes_over_items_that_never_came),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
