#include "shared/channels/channels.h"

static const ip_pixel_map flatten = IP_PIXEL_MAP_WITH_16("flatten", flatten);
static const ip_pixel_map flatten_gray = IP_PIXEL_MAP_WITH_16("flatten", flatten_gray);
static const ip_pixel_map gray_to_rgb = IP_PIXEL_MAP_WITH_16("gray to RGB", gray_to_rgb);

bool ip_add_flatten(ip_planner *planner, ip_color background, bool as_rgb, ip_error *error) {
    bool stays_gray = ip_planner_shape(planner).channels == 2 && !as_rgb && background.red == background.green &&
                      background.red == background.blue;
    ip_pixel behind = {background.red, background.green, background.blue};
    return ip_add_pixel_map(planner, stays_gray ? &flatten_gray : &flatten, &behind, error);
}

bool ip_add_gray_to_rgb(ip_planner *planner, ip_error *error) {
    return ip_add_pixel_map(planner, &gray_to_rgb, &(char){0}, error);
}
