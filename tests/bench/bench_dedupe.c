// The search of --dedupe with --hashes: its time and memory for so many hashes.
//
//     bench_dedupe COUNT BITS
//
// They are shaped like phashes, whose first bit and half of all are set. One in ten is near an earlier one.
#include "core/clock.h"
#include "job/sink/dedupe/sift.h"
#include "os/machine.h"
#include "support/random.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

static uint64_t fresh_hash(test_random *random) {
    for (;;) {
        uint64_t hash = random_next(random) | 1ULL << 63;
        if (__builtin_popcountll(hash) == 32)
            return hash;
    }
}

static void make_hashes(ip_prior_row *rows, size_t count, int bits) {
    test_random random = random_start();
    for (size_t i = 0; i < count; i++) {
        bool near = i % 10 == 9;
        rows[i] = (ip_prior_row){near ? rows[random_next(&random) % i].hash : fresh_hash(&random), .has_hash = true};
        for (int flips = near ? random_between(&random, 0, bits) : 0; flips > 0; flips--)
            rows[i].hash ^= 1ULL << random_between(&random, 0, 62);
    }
}

int main(int argument_count, char **arguments) {
    if (argument_count != 3) {
        fprintf(stderr, "usage: %s COUNT BITS\n", arguments[0]);
        return 2;
    }
    size_t count = strtoul(arguments[1], NULL, 10);
    int bits = (int)strtol(arguments[2], NULL, 10);
    ip_prior_row *rows = calloc(count, sizeof *rows);
    if (!rows)
        return 1;
    make_hashes(rows, count, bits);

    ip_job_options options = {.dedupe_distance = bits, .recipe.isa = ip_isa_detect()};
    ip_error error;
    double start = ip_now();
    bool good = ip_sift(rows, count, &options, ip_default_threads(), &error);
    double seconds = ip_now() - start;
    size_t dropped = 0;
    for (size_t i = 0; i < count; i++)
        dropped += rows[i].original != 0;
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    if (good)
        printf("%zu hashes at %d bits on %d threads: %zu dropped, %.1f s, %ld MB\n", count, bits, ip_default_threads(),
               dropped, seconds, usage.ru_maxrss / 1024);
    else
        fprintf(stderr, "%s\n", error.message);
    free(rows);
    return !good;
}
