// A pixel map that reads a measurement: each colour loses its channel's mean and gains a constant.
#pragma once

#include "shared/pixel_map.h"
#include "stats/stats.h"

typedef struct centring {
    int offsets[3];
} centring;

IP_SHARED centring ip_centre_measured(centring planned, const uint64_t *stats, ip_shape source) {
    for (int c = 0; c < 3; c++) {
        const uint64_t *words = stats + c % ip_color_channels(source.channels) * IP_STATS_WORDS;
        planned.offsets[c] -= (int)(words[IP_STATS_SUM] / words[IP_STATS_COUNT]);
    }
    return planned;
}

IP_SHARED ip_pixel ip_centre_pixel(ip_pixel pixel, centring constants) {
    pixel.red = ip_clamp(pixel.red + constants.offsets[0], 0, 255);
    pixel.green = ip_clamp(pixel.green + constants.offsets[1], 0, 255);
    pixel.blue = ip_clamp(pixel.blue + constants.offsets[2], 0, 255);
    return pixel;
}

IP_DECLARE_MEASURED_PIXEL_MAP(centre, centring, IP_ANY_CHANNELS)
