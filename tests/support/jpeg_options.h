// Encode options that reach every path of the JPEG encoders.
#pragma once

#include "codec/codec.h"
#include "support/random.h"

// The first three are the subsamplings. KEPT is a source of 4:4:0 with three tables.
enum { JPEG_GRAY = IP_SUBSAMPLING_444 + 1, JPEG_KEPT, JPEG_KINDS };

typedef enum jpeg_effort { JPEG_PLAIN, JPEG_OPTIMIZED, JPEG_PERCEPTUAL, JPEG_EFFORTS } jpeg_effort;

// The tables of JPEG_KEPT last until the next call.
static inline ip_encode_options jpeg_options_of(int kind, jpeg_effort effort, int quality, test_random *chance) {
    static uint8_t tables[3][65];
    ip_encode_options options = {.format = IP_FORMAT_JPEG,
                                 .quality = quality,
                                 .subsampling = (ip_subsampling)(kind % JPEG_GRAY),
                                 .threads = 1,
                                 .optimize = effort != JPEG_PLAIN,
                                 .perceptual = effort == JPEG_PERCEPTUAL && kind != JPEG_KEPT};
    if (kind != JPEG_KEPT)
        return options;
    for (int component = 0; component < 3; component++)
        for (int k = 1; k <= 64; k++)
            tables[component][k] = (uint8_t)random_between(chance, 1, 255 - quality * 5 / 2);
    options.keep_quality = true;
    options.source = (ip_jpeg_source){{tables[0], tables[1], tables[2]}, 1, 2};
    return options;
}
