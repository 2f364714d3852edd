#include "shared/channels.h"

static const ip_operation flatten = {
    .name = "flatten",
    .kind = IP_KIND_POINT,
    .cpu = IP_VARIANTS(ip_flatten_rows),
    .gpu = IP_GPU(ip_flatten_launch),
};

static const ip_operation gray_to_rgb = {
    .name = "gray to RGB",
    .kind = IP_KIND_POINT,
    .cpu = IP_VARIANTS(ip_gray_to_rgb_rows),
    .gpu = IP_GPU(ip_gray_to_rgb_launch),
};

bool ip_add_flatten(ip_planner *planner, ip_color background, bool as_rgb, ip_error *error) {
    ip_shape shape = ip_planner_shape(planner);
    if (!ip_has_alpha(shape.channels))
        return true;
    bool stays_gray = !as_rgb && background.red == background.green && background.red == background.blue;
    shape.channels = shape.channels == 2 && stays_gray ? 1 : 3;
    ip_step *step = ip_add_step(planner, &flatten, shape, sizeof(uint32_t), error);
    if (!step)
        return false;
    *(uint32_t *)step->constants = (uint32_t)(background.red | background.green << 8 | background.blue << 16);
    step->variant = shape.channels;
    return true;
}

bool ip_add_gray_to_rgb(ip_planner *planner, ip_error *error) {
    ip_shape shape = ip_planner_shape(planner);
    if (shape.channels >= 3)
        return true;
    shape.channels += 2;
    return ip_add_step(planner, &gray_to_rgb, shape, 0, error) != NULL;
}
