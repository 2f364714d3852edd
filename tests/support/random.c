#include "support/random.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

test_random random_start(void) {
    const char *given = getenv("IMGPIPE_SEED");
    test_random random = {given ? strtoull(given, NULL, 10) : 1};
    fprintf(stderr, "IMGPIPE_SEED=%" PRIu64 "\n", random.state);
    return random;
}

// SplitMix64.
uint64_t random_next(test_random *random) {
    uint64_t mixed = random->state += 0x9E3779B97F4A7C15ULL;
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9ULL;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EBULL;
    return mixed ^ mixed >> 31;
}

int random_between(test_random *random, int low, int high) {
    return low + (int)(random_next(random) % (uint64_t)(high - low + 1));
}

int test_rounds(int usual) {
    const char *effort = getenv("IMGPIPE_EFFORT");
    return ip_max(1, (int)(usual * (effort ? strtod(effort, NULL) : 1)));
}

static uint8_t sample_of(test_content content, uint64_t style, uint64_t noise, int x, int y, int channel) {
    int base = (int)(style >> 8 * channel & 255);
    int period = 1 + (int)(style >> 32 & 15);
    switch (content) {
    case CONTENT_FLAT:
        return (uint8_t)base;
    case CONTENT_STRIPES:
        return (uint8_t)((style >> 40 & 1 ? x : y) / period % 2 ? base : 255 - base);
    case CONTENT_EXTREMES:
        return noise & 1 ? 255 : 0;
    case CONTENT_SMOOTH:
        return (uint8_t)ip_reflect(base + x * (channel + 1) / period + y / 2 + (int)(noise & 7), 256);
    default:
        return (uint8_t)noise;
    }
}

ip_image random_image(test_random *random, int width, int height, int channels, test_content content, ip_arena *arena) {
    ip_image image;
    ip_error error;
    if (!ip_image_allocate(&image, (ip_shape){.width = width, .height = height, .channels = channels}, arena, &error))
        abort();
    uint64_t style = random_next(random);
    // The alpha rule has a case of its own for varied colours under one alpha.
    bool patchy_alpha = ip_has_alpha(channels) && content == CONTENT_NOISE && style >> 63;
    // Under a filter with negative weights, these give divisors near zero, and so quotients far out of range.
    bool faint_alpha = ip_has_alpha(channels) && content == CONTENT_NOISE && style >> 62 == 1;
    for (int y = 0; y < height; y++) {
        uint8_t *sample = ip_row(&image, y);
        for (int x = 0; x < width; x++) {
            uint64_t noise = random_next(random);
            for (int channel = 0; channel < channels; channel++)
                *sample++ = sample_of(content, style, noise >> 8 * channel, x, y, channel);
            if (patchy_alpha)
                sample[-1] = (uint8_t)(style >> (x / 37 + y / 29) % 6 * 8);
            if (faint_alpha)
                sample[-1] = noise >> 61 ? 0 : sample[-1] >> (noise >> 58);
        }
        while (sample < ip_row(&image, y + 1))
            *sample++ = (uint8_t)random_next(random);
    }
    return image;
}
