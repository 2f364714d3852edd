// Seeded random numbers and pictures for tests and benchmarks.
#pragma once

#include "core/image.h"

IP_BEGIN_C

typedef struct test_random {
    uint64_t state;
} test_random;

// Starts from IMGPIPE_SEED, or a fixed seed, and prints it.
test_random random_start(void);
uint64_t random_next(test_random *random);
int random_between(test_random *random, int low, int high); // both included

// `usual` times IMGPIPE_EFFORT (1 by default, fractions allowed), and at least 1: how many random cases to try.
int test_rounds(int usual);

typedef enum test_content {
    CONTENT_NOISE,
    CONTENT_FLAT,
    CONTENT_STRIPES,
    CONTENT_EXTREMES, // only 0 and 255, which finds overflows
    CONTENT_SMOOTH,   // slopes with a little noise, like a photograph
    CONTENT_COUNT,
} test_content;

// An 8-bit interleaved image with noise in its row padding.
ip_image random_image(test_random *random, int width, int height, int channels, test_content content, ip_arena *arena);

IP_END_C
