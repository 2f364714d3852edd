// A folder of pictures of many sizes and formats, and what a job makes of them: the reference for batches.
#pragma once

#include "core/text.h"
#include "support/api.h"

enum { ALBUM_SIZE = 24, ALBUM_BROKEN = 7, ALBUM_MISSING = 11 };

typedef struct test_album {
    char names[ALBUM_SIZE][16];
    const char *paths[ALBUM_SIZE];
    ip_text files[ALBUM_SIZE];
    const void *buffers[ALBUM_SIZE]; // every third is given as one
    size_t sizes[ALBUM_SIZE];
} test_album;

// Into in/. One file is cut short, and one is not written.
void album_write(test_album *album, test_random *random, int longest_side);
void album_free(test_album *album);
imgpipe_request album_request(const test_album *album, imgpipe_delivery delivery);

static inline bool album_is_bad(size_t index) {
    return index == ALBUM_BROKEN || index == ALBUM_MISSING;
}

// The samples of the job's .npy on the CPU, with zeros where a bad file left no entry. Free them.
uint8_t *album_stack(const imgpipe_pipeline *pipeline, size_t entry_size);
