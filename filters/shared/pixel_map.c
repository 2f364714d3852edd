#include "shared/pixel_map.h"

#include <string.h>

bool ip_add_pixel_map(ip_planner *planner, const ip_pixel_map *map, const void *constants, ip_error *error) {
    ip_shape target = ip_planner_shape(planner);
    target.channels = IP_MAPPED_CHANNELS(map->channels, target.channels);
    if (target.channels == 0)
        return true;
    const ip_operation *operation = target.sample == IP_U16 ? &map->operation_16 : &map->operation;
    ip_step *step = ip_add_step(planner, operation, target, map->constants_size, error);
    if (step)
        memcpy(step->constants, constants, map->constants_size);
    return step;
}
