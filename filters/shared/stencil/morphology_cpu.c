// Each row of the result is combined down the columns into a line, and then along the line.
#include "shared/simd/lanes.h"
#include "shared/simd/lines.h"
#include "shared/stencil/morphology.h"

// The most rows, or places in a line, that one pass combines.
enum { MOST_TAPS = 2 * IP_MORPHOLOGY_MAX_DENSE_RADIUS + 1 };

// `target` may be a tap. `upcoming` is fetched meanwhile.
IP_SPECIALISED void combine_taps(uint8_t *target, const uint8_t *const *restrict taps, int tap_count, int count,
                                 const uint8_t *upcoming, bool dilates) {
    for (int at = 0; at < count; at += IP_BYTE_LANES) {
        ip_byte_lanes extremum = ip_load_bytes(taps[0] + at);
        for (int tap = 1; tap < tap_count; tap++)
            extremum = (dilates ? ip_max_bytes : ip_min_bytes)(extremum, ip_load_bytes(taps[tap] + at));
        __builtin_prefetch(upcoming + at);
        ip_store_bytes(target + at, extremum, count - at);
    }
}

IP_SPECIALISED void combine_by_count(uint8_t *target, const uint8_t *const *taps, int tap_count, int count,
                                     const uint8_t *upcoming, bool dilates) {
    if (tap_count == 3)
        combine_taps(target, taps, 3, count, upcoming, dilates);
    else if (tap_count == 5)
        combine_taps(target, taps, 5, count, upcoming, dilates);
    else if (tap_count == MOST_TAPS)
        combine_taps(target, taps, MOST_TAPS, count, upcoming, dilates);
}

// Combines `centre` with the window's rows around y, or with the neighbours in `centre` itself when y is negative.
static void combine(const ip_task *task, const uint8_t *centre, int y, uint8_t *target, const uint8_t *upcoming) {
    ip_morphology window = *(const ip_morphology *)task->constants;
    ptrdiff_t channels = task->source.shape.channels;
    const uint8_t *taps[MOST_TAPS] = {centre};
    for (int distance = window.spacing, found = 1; distance <= window.radius; distance += window.spacing) {
        for (int side = -distance; side <= distance; side += 2 * distance)
            taps[found++] = y < 0 ? centre + side * channels : ip_source_row(task, y + side, IP_BORDER_REPEAT);
        if (found < MOST_TAPS && distance < window.radius)
            continue;
        if (window.inversion)
            combine_by_count(target, taps, found, ip_row_bytes(task->source.shape), upcoming, true);
        else
            combine_by_count(target, taps, found, ip_row_bytes(task->source.shape), upcoming, false);
        taps[0] = target;
        found = 1;
    }
}

void IP_VARIANT(ip_morphology_rows)(const ip_task *task, int first, int end) {
    enum { ALONG = -1 };
    ip_morphology window = *(const ip_morphology *)task->constants;
    uint8_t *line = ip_line(task, 0, 1);
    for (int y = first; y < end; y++) {
        const uint8_t *source = ip_row(&task->source, y), *upcoming = ip_upcoming_row(task, y, end);
        uint8_t *target = ip_row(&task->target, y);
        if (window.cross)
            memcpy(line, source, (size_t)ip_row_bytes(task->source.shape));
        else
            combine(task, source, y, line, target);
        ip_extend_line(line, 1, task->source.shape, window.radius, IP_BORDER_REPEAT);
        combine(task, line, ALONG, target, upcoming);
        if (window.cross)
            combine(task, target, y, target, upcoming);
    }
}
