#include "shared/stencil/window.h"

#include <string.h>

ip_step *ip_add_stencil(ip_planner *planner, const ip_operation *operation, const void *constants, size_t size,
                        ip_error *error) {
    ip_step *step = ip_add_step(planner, operation, ip_planner_shape(planner), size, error);
    if (!step)
        return NULL;
    memcpy(step->constants, constants, size);
    step->variant = ip_stencil_radius(constants);
    step->strip_rows = 8 * ip_stencil_radius(constants);
    return step;
}

ip_rect ip_stencil_reads(const ip_step *step, ip_rect target) {
    int radius = ip_stencil_radius(step->constants);
    return ip_window_reads(step, target, radius, radius);
}
