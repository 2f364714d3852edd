// What fuzz targets share.
#pragma once

#include "codec/codec.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define require(condition)                                                                                             \
    do {                                                                                                               \
        if (!(condition)) {                                                                                            \
            fprintf(stderr, "%s:%d: %s does not hold\n", __FILE__, __LINE__, #condition);                              \
            abort();                                                                                                   \
        }                                                                                                              \
    } while (0)

// Reads a file as a job would, if it is of this format. A failure must have a message; a success must set every pixel.
void fuzz_decoding(ip_bytes file, ip_format format);
