#include "shared/lanes.h"
#include "shared/lines.h"
#include "shared/morphology.h"

IP_SPECIALISED ip_byte_lanes extremum(ip_byte_lanes a, ip_byte_lanes b, bool dilates) {
    return dilates ? ip_max_bytes(a, b) : ip_min_bytes(a, b);
}

// `target` may be one of the three.
IP_SPECIALISED void combine(uint8_t *target, const uint8_t *a, const uint8_t *b, const uint8_t *c, int count,
                            bool dilates) {
    for (int at = 0; at < count; at += IP_BYTE_LANES) {
        ip_byte_lanes two = extremum(ip_load_bytes(a + at), ip_load_bytes(b + at), dilates);
        ip_store_bytes(target + at, extremum(two, ip_load_bytes(c + at), dilates), count - at);
    }
}

IP_SPECIALISED void combine_down(const ip_task *task, int y, const uint8_t *so_far, uint8_t *target, bool dilates) {
    ip_morphology window = *(const ip_morphology *)task->constants;
    for (int distance = window.spacing; distance <= window.radius; distance += window.spacing, so_far = target)
        combine(target, so_far, ip_source_row(task, y - distance, IP_BORDER_REPEAT),
                ip_source_row(task, y + distance, IP_BORDER_REPEAT), ip_row_bytes(task->source.shape), dilates);
}

IP_SPECIALISED void combine_along(const ip_task *task, uint8_t *line, uint8_t *target, bool dilates) {
    ip_morphology window = *(const ip_morphology *)task->constants;
    ip_shape shape = task->source.shape;
    ip_extend_line(line, 1, shape, window.radius, IP_BORDER_REPEAT);
    const uint8_t *so_far = line;
    for (ptrdiff_t distance = window.spacing; distance <= window.radius; distance += window.spacing, so_far = target)
        combine(target, so_far, line - distance * shape.channels, line + distance * shape.channels, ip_row_bytes(shape),
                dilates);
}

IP_SPECIALISED void filter_rows(const ip_task *task, int first, int end, bool dilates) {
    uint8_t *line = ip_line(task, 0, 1);
    for (int y = first; y < end; y++) {
        const uint8_t *source = ip_row(&task->source, y);
        uint8_t *target = ip_row(&task->target, y);
        if (((const ip_morphology *)task->constants)->cross) {
            memcpy(line, source, (size_t)ip_row_bytes(task->source.shape));
            combine_along(task, line, target, dilates);
            combine_down(task, y, target, target, dilates);
        } else {
            combine_down(task, y, source, line, dilates);
            combine_along(task, line, target, dilates);
        }
    }
}

void IP_VARIANT(ip_morphology_rows)(const ip_task *task, int first, int end) {
    if (((const ip_morphology *)task->constants)->inversion)
        filter_rows(task, first, end, true);
    else
        filter_rows(task, first, end, false);
}
