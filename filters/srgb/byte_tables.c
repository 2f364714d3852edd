#include "srgb/byte_tables.h"

#include <math.h>

static int stretch_of(int light) {
    int stretch = IP_STRETCHES;
    for (size_t i = 0; i < IP_COUNT_OF(ip_stretch_zones); i++)
        stretch = ip_min(stretch, (light >> ip_stretch_zones[i].shift) + ip_stretch_zones[i].first);
    return stretch;
}

static int rise(int light, int slope) {
    return (int)((uint32_t)light * 4 * (uint32_t)slope >> 16);
}

// Only for slopes: rounded levels are too coarse to take them from.
static double srgb_level(int light) {
    double share = (double)light / IP_FULL_LIGHT;
    return 255 * (share <= 0.0031308 ? 12.92 * share : 1.055 * pow(share, 1 / 2.4) - 0.055);
}

// Each line is parallel to its chord, and as high as it can be without passing a level.
static void fit_lines(const uint8_t *levels, ip_byte_tables *tables) {
    for (int first = 0, end = 0; first < IP_FULL_LIGHT; first = end) {
        int stretch = stretch_of(first), base = INT16_MAX;
        while (end < IP_FULL_LIGHT && stretch_of(end) == stretch)
            end++;
        int slope = (int)((srgb_level(end) - srgb_level(first)) / (end - first) * (IP_FULL_LIGHT << IP_ESTIMATE_BITS));
        for (int light = first; light < end; light++)
            base = ip_min(base, ((levels[light] + 1) << IP_ESTIMATE_BITS) - 1 - rise(light, slope));
        tables->slopes[stretch] = (uint16_t)slope;
        tables->bases[stretch] = (uint16_t)base;
    }
}

static bool fill_levels(const uint8_t *levels, ip_byte_tables *tables) {
    fit_lines(levels, tables);
    for (int light = 0; light < IP_FULL_LIGHT; light++)
        tables->next_starts[levels[light]] = (uint8_t)(light + 1);
    for (int light = 0; light < IP_FULL_LIGHT; light++) {
        int stretch = stretch_of(light);
        int estimate = (uint16_t)(rise(light, tables->slopes[stretch]) + tables->bases[stretch]) >> IP_ESTIMATE_BITS;
        if (estimate >= IP_CURVE_LEVELS ||
            estimate + ((uint8_t)(light - tables->next_starts[estimate]) < IP_MOST_PAST_START) != levels[light])
            return false;
    }
    return levels[IP_FULL_LIGHT] == levels[IP_FULL_LIGHT - 1];
}

void ip_fill_byte_tables(const ip_matrix_conversion *matrix, ip_byte_tables *tables) {
    *tables = (ip_byte_tables){0};
    bool fits = true;
    for (int c = 0; c < 3; c++) {
        for (int i = 0; i < 4; i++) {
            int64_t number = (int64_t)matrix->rows[c][i] - (i == c ? IP_FULL_LIGHT : 0);
            tables->rows[c][i] = (int16_t)number;
            fits &= tables->rows[c][i] == number;
        }
        for (int level = 0; level < IP_CURVE_LEVELS; level++) {
            uint32_t light = (uint32_t)matrix->light[c][level];
            tables->light[c][0][level] = (uint8_t)light;
            tables->light[c][1][level] = (uint8_t)(light >> 8);
            fits &= light <= IP_FULL_LIGHT;
        }
    }
    tables->usable = fits && fill_levels(matrix->levels, tables);
}
