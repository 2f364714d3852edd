// cmocka, with the headers that it needs first, and the rules for tests that need a GPU or the corpus.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "gpu/devices.h"
#include "support/random.h"

#include <stdlib.h>
#include <string.h>

// Skips the test when there is no GPU, or fails it under IMGPIPE_REQUIRE_GPU=1.
static inline void require_gpu(void) {
    ip_error error;
    if (ip_gpu_count(&error) > 0)
        return;
    const char *required = getenv("IMGPIPE_REQUIRE_GPU");
    if (required && strcmp(required, "1") == 0)
        fail_msg("IMGPIPE_REQUIRE_GPU is set, but %s", error.message);
    skip();
}

// The emulator and compute-sanitizer are thousands of times slower than a GPU, so they get smaller pictures. The latter
// is known by an effort below 1.
static inline bool gpu_is_slow(void) {
#ifdef IP_EMULATED_GPU
    return true;
#else
    return test_rounds(100) < 100;
#endif
}

// The folder of public test files. Skips the test when IMGPIPE_CORPUS is not set.
static inline const char *require_corpus(void) {
    const char *corpus = getenv("IMGPIPE_CORPUS");
    if (!corpus || !*corpus)
        skip();
    return corpus;
}

#define assert_succeeds(call, error)                                                                                   \
    do {                                                                                                               \
        if (!(call))                                                                                                   \
            fail_msg("%s: %s", #call, (error).message);                                                                \
    } while (0)
