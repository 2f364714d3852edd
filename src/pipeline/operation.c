#include "pipeline/operation.h"

ip_rect ip_window_reads(const ip_step *step, ip_rect target, int reach_x, int reach_y) {
    int left = ip_max(target.x - reach_x, 0), right = ip_min(target.x + target.width + reach_x, step->source.width);
    int top = ip_max(target.y - reach_y, 0), bottom = ip_min(target.y + target.height + reach_y, step->source.height);
    return (ip_rect){left, top, right - left, bottom - top};
}

void ip_merge_measurement(const ip_operation *operation, uint64_t *total, const uint64_t *part) {
    if (operation->merge)
        operation->merge(total, part);
    else
        for (size_t i = 0; i < operation->measurement_words; i++)
            total[i] += part[i];
}
