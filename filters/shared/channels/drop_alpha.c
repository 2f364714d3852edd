#include "shared/channels/drop_alpha.h"

static const ip_pixel_map drop_alpha = IP_PIXEL_MAP_WITH_16("drop alpha", drop_alpha);

bool ip_add_drop_alpha(ip_planner *planner, ip_error *error) {
    return ip_add_pixel_map(planner, &drop_alpha, &(char){0}, error);
}
