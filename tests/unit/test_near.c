// The search for a near hash finds what a look at every hash finds, on each instruction set.
#include "job/sink/dedupe/near.h"
#include "job/sink/dedupe/sift.h"
#include "support/random.h"
#include "support/test.h"

enum { COUNT = 9000 };

static size_t find_naively(const ip_near_set *set, uint64_t hash) {
    size_t number = 0;
    while (number < set->count && __builtin_popcountll(set->hashes[number] ^ hash) > set->distance)
        number++;
    return number;
}

// Many lie just within the distance of an earlier one, or just beyond it.
static uint64_t next_hash(test_random *random, const ip_near_set *set) {
    if (set->count == 0 || random_between(random, 0, 1))
        return random_next(random);
    uint64_t flips = 0;
    for (int wanted = set->distance + random_between(random, 0, 1); __builtin_popcountll(flips) < wanted;)
        flips |= 1ULL << random_between(random, 0, 63);
    return set->hashes[random_next(random) % set->count] ^ flips;
}

static void test_the_earliest_near_hash_is_found(void **state) {
    (void)state;
    test_random random = random_start();
    for (int distance = 0; distance <= 9; distance += 1 + (distance > 6)) {
        ip_near_set set;
        ip_error error;
        assert_true(ip_near_start(&set, distance, (ip_isa)(distance % ((int)ip_isa_detect() + 1)), &error));
        for (int i = 0; i < COUNT; i++) {
            uint64_t hash = next_hash(&random, &set);
            assert_int_equal(ip_near_find(&set, hash), find_naively(&set, hash));
            assert_true(ip_near_add(&set, hash, &error));
            if (i % 1000 == 999)
                ip_near_truncate(&set, set.count - 50);
        }
        ip_near_free(&set);
    }
}

enum { ROWS = 20000, BITS = 5 };

// The samples have two rows each.
static void sift_naively(ip_prior_row *rows) {
    static uint32_t kept[ROWS];
    size_t count = 0;
    for (uint32_t first = 0; first < ROWS; first += 2) {
        bool left_out = !rows[first].has_hash || !rows[first + 1].has_hash;
        for (uint32_t i = first; i < first + 2; i++) {
            for (size_t k = 0; k < count && !left_out; k++) {
                left_out = __builtin_popcountll(rows[kept[k]].hash ^ rows[i].hash) <= BITS;
                rows[i].original = left_out ? kept[k] + 1 : 0;
            }
        }
        for (uint32_t i = first; !left_out && i < first + 2; i++)
            kept[count++] = i;
    }
}

static void test_sifting_on_threads_equals_one_pass(void **state) {
    (void)state;
    static ip_prior_row rows[ROWS], expected[ROWS];
    test_random random = random_start();
    for (int i = 0; i < ROWS; i++) {
        uint64_t hash =
            i && random_between(&random, 0, 1) ? rows[random_between(&random, 0, i - 1)].hash : random_next(&random);
        for (int flips = random_between(&random, 0, BITS + 2); flips > 0; flips--)
            hash ^= 1ULL << random_between(&random, 0, 63);
        expected[i] = rows[i] =
            (ip_prior_row){hash, .has_hash = random_between(&random, 0, 20), .continues_sample = i % 2};
    }
    sift_naively(expected);
    ip_error error;
    assert_true(ip_sift(rows, ROWS, &(ip_job_options){.dedupe_distance = BITS}, 3, &error));
    for (int i = 0; i < ROWS; i++)
        assert_int_equal(rows[i].original, expected[i].original);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_the_earliest_near_hash_is_found),
                                       cmocka_unit_test(test_sifting_on_threads_equals_one_pass)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
