// Each row of the result is combined down the columns into a line, and then along the line.
#include "shared/simd/lines.h"
#include "shared/stencil/morphology.h"

// `target` may be `centre`.
static void combine(uint16_t *target, const uint16_t *centre, const uint16_t *before, const uint16_t *after, int count,
                    bool dilates) {
#pragma GCC ivdep
    for (int at = 0; at < count; at++)
        target[at] = (uint16_t)(dilates ? ip_max(centre[at], ip_max(before[at], after[at]))
                                        : ip_min(centre[at], ip_min(before[at], after[at])));
}

static void combine_down(const ip_task *task, int y, const uint16_t *centre, uint16_t *target) {
    const ip_morphology *window = task->constants;
    for (int distance = window->spacing; distance <= window->radius; distance += window->spacing, centre = target)
        combine(target, centre, (const uint16_t *)ip_source_row(task, y - distance, IP_BORDER_REPEAT),
                (const uint16_t *)ip_source_row(task, y + distance, IP_BORDER_REPEAT),
                ip_padded_count(task->source.shape) / 2, window->inversion);
}

void IP_VARIANT(ip_morphology_16_rows)(const ip_task *task, int first, int end) {
    const ip_morphology window = *(const ip_morphology *)task->constants;
    const ip_shape shape = task->source.shape;
    uint16_t *line = ip_line(task, 0, sizeof *line);
    for (int y = first; y < end; y++) {
        uint16_t *target = ip_row_16(&task->target, y);
        if (window.cross)
            memcpy(line, ip_row(&task->source, y), (size_t)ip_row_bytes(shape));
        else
            combine_down(task, y, ip_row_16(&task->source, y), line);
        ip_extend_line(line, sizeof *line, shape, window.radius, IP_BORDER_REPEAT);
        for (ptrdiff_t distance = window.spacing; distance <= window.radius; distance += window.spacing)
            combine(target, distance == window.spacing ? line : target, line - distance * shape.channels,
                    line + distance * shape.channels, ip_padded_count(shape) / 2, window.inversion);
        if (window.cross)
            combine_down(task, y, target, target);
    }
}
