#include "gaussian/gaussian_16.h"
#include "shared/simd/floats.h"
#include "shared/simd/lines.h"

// Whole numbers add exactly, which saves a conversion.
IP_SPECIALISED ip_floats load_pair(const uint16_t *before, const uint16_t *after, int channels) {
    if (ip_has_alpha(channels))
        return ip_load_weighed(before, channels) + ip_load_weighed(after, channels);
    return ip_floats_of(ip_load_levels(before) + ip_load_levels(after));
}

IP_SPECIALISED void sum_down(const ip_task *task, int y, const uint8_t *upcoming, float *line, int channels) {
    const ip_gaussian_16 *bell = task->constants;
    const int radius = bell->radius, count = task->source.shape.width * task->source.shape.channels;
    const uint16_t *window[2 * IP_BELL_MAX_RADIUS + 1], **rows = window + radius;
    for (int offset = -radius; offset <= radius; offset++)
        rows[offset] = (const uint16_t *)ip_source_row(task, y + offset, IP_BORDER_REFLECT);
    for (ptrdiff_t at = 0; at < count; at += IP_FLOAT_STEP) {
        ip_floats sums[IP_FLOAT_VECTORS] = {0};
        ip_prefetch(upcoming, (size_t)at * sizeof(uint16_t));
        for (int distance = radius; distance > 0; distance--)
            for (ptrdiff_t i = 0, place = at; i < IP_FLOAT_VECTORS; i++, place += IP_VECTOR_WORDS)
                sums[i] +=
                    bell->weights[distance] * load_pair(rows[-distance] + place, rows[distance] + place, channels);
        for (ptrdiff_t i = 0, place = at; i < IP_FLOAT_VECTORS; i++, place += IP_VECTOR_WORDS)
            ip_store(line + place,
                     (ip_vector)(sums[i] + bell->weights[0] * ip_load_weighed(rows[0] + place, channels)));
    }
}

static void sum_along(const ip_gaussian_16 *bell, const float *line, ip_shape shape, float *result) {
    enum { VECTORS = 4 };
    const ptrdiff_t radius = bell->radius, channels = shape.channels;
    for (ptrdiff_t at = 0; at < shape.width * channels; at += VECTORS * IP_VECTOR_WORDS) {
        ip_floats sums[VECTORS] = {0};
        for (ptrdiff_t distance = radius; distance > 0; distance--)
            for (ptrdiff_t i = 0, place = at; i < VECTORS; i++, place += IP_VECTOR_WORDS)
                sums[i] += bell->weights[distance] * (ip_load_floats(line + place - distance * channels) +
                                                      ip_load_floats(line + place + distance * channels));
        for (ptrdiff_t i = 0, place = at; i < VECTORS; i++, place += IP_VECTOR_WORDS)
            ip_store(result + place, (ip_vector)(sums[i] + bell->weights[0] * ip_load_floats(line + place)));
    }
}

void IP_VARIANT(ip_gaussian_16_rows)(const ip_task *task, int first, int end) {
    const ip_gaussian_16 *bell = task->constants;
    ip_shape shape = task->source.shape;
    float *line = ip_line(task, 0, sizeof(float)), *result = ip_line(task, 1, sizeof(float));
    for (int y = first; y < end; y++) {
        IP_WITH_ALPHA_CHANNELS(shape.channels, sum_down, task, y, ip_upcoming_row(task, y, end), line);
        ip_extend_line(line, sizeof(float), shape, bell->radius, IP_BORDER_REFLECT);
        sum_along(bell, line, shape, result);
        ip_store_weighted_row(ip_row_16(&task->target, y), result, shape);
    }
}
