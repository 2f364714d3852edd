// Which files wait for a later batch, in which order they come back, and which a core decodes instead.
#include "engine/worker/patience.h"
#include "support/test.h"

static void test_the_backlog_gives_the_slowest_first_and_one_kind_at_a_time(void **state) {
    (void)state;
    enum { COUNT = 500, MOST = 7, MOST_BYTES = 300 };
    test_random random = random_start();
    ip_backlog backlog = {0};
    ip_put_off tickets[COUNT];
    bool taken[COUNT] = {false};
    for (size_t i = 0; i < COUNT; i++) {
        tickets[i] = (ip_put_off){i, (size_t)random_between(&random, 1, i % 50 ? 100 : 1000), (double)(i * 37 % COUNT),
                                  random_between(&random, 0, 2)};
        assert_true(ip_backlog_add(&backlog, tickets[i]));
    }
    size_t indices[MOST], total = 0;
    for (int count; (count = ip_backlog_take(&backlog, MOST, MOST_BYTES, indices)) > 0; total += (size_t)count) {
        size_t bytes = 0;
        for (int i = 0; i < count; i++) {
            const ip_put_off *ticket = &tickets[indices[i]];
            assert_false(taken[ticket->index]);
            taken[ticket->index] = true;
            bytes += ticket->size;
            assert_int_equal(ticket->kind, tickets[indices[0]].kind);
            for (size_t other = 0; other < COUNT; other++)
                if (!taken[other] && (i == 0 || tickets[other].kind == ticket->kind))
                    assert_true(tickets[other].seconds < ticket->seconds);
        }
        assert_true(count == 1 || bytes <= MOST_BYTES);
    }
    assert_int_equal(total, COUNT);
    ip_backlog_free(&backlog);
}

// On 16 cores, of files that take the GPU 20 ms where they are slow at all.
static const double SLOW_SECONDS = 0.02;

static ip_lane_patience patience_after(int one_slow_in, size_t in_flight, size_t may_wait, ip_turn turn) {
    ip_experience experience = {0};
    for (int i = 0; i < 1000; i++)
        ip_experience_add(&experience, i % one_slow_in ? 0 : SLOW_SECONDS);
    ip_crew crew = {.options.threads = 16, .feeds.tickets = in_flight};
    return ip_patience_for(&experience, &crew, &(ip_feed){.patience = may_wait}, turn);
}

static void test_a_slow_file_stays_on_the_gpu_only_where_many_share_its_wait(void **state) {
    (void)state;
    ip_lane_patience in_folder = patience_after(100, 100000, 65536, IP_FIRST_TURN);
    assert_true(in_folder.now_seconds < SLOW_SECONDS && in_folder.ever_seconds > SLOW_SECONDS);
    assert_true(patience_after(100, 100000, 2048, IP_FIRST_TURN).ever_seconds > SLOW_SECONDS);
    assert_true(patience_after(1000, 100000, 2048, IP_FIRST_TURN).ever_seconds < SLOW_SECONDS);
    assert_true(patience_after(100, 1024, 0, IP_ONLY_TURN).ever_seconds < SLOW_SECONDS);
    assert_true(patience_after(1, 1, 0, IP_ONLY_TURN).ever_seconds < SLOW_SECONDS);
    ip_lane_patience among_its_like[] = {patience_after(1, 100000, 2048, IP_FIRST_TURN),
                                         patience_after(1, 1024, 0, IP_ONLY_TURN),
                                         patience_after(100, 100000, 2048, IP_LATER_TURN)};
    for (size_t i = 0; i < IP_COUNT_OF(among_its_like); i++)
        assert_true(among_its_like[i].now_seconds > SLOW_SECONDS && among_its_like[i].ever_seconds > SLOW_SECONDS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_backlog_gives_the_slowest_first_and_one_kind_at_a_time),
        cmocka_unit_test(test_a_slow_file_stays_on_the_gpu_only_where_many_share_its_wait),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
