#include "saturation/saturation.h"
#include "shared/table.h"

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)source;
    uint8_t levels[IP_LEVELS];
    for (int level = 0; level < IP_LEVELS; level++)
        levels[level] = (uint8_t)ip_saturated(level, 0, (float)use->values[0].number);
    return ip_add_table(planner, levels, error);
}

const ip_stage ip_stage_brightness = {
    .name = "brightness",
    .summary = "Make the image brighter or darker",
    .description = "Each colour sample v becomes factor * v. That is computed in 32-bit floats, clipped and rounded "
                   "down. Alpha stays.",
    .pattern = "map",
    .equal_to = "Pillow ImageEnhance.Brightness",
    .parameters = {{"factor", "0 makes black, 1 changes nothing", IP_NUMBER, 0, 1000, .required = true}},
    .examples = {"brightness:1.4", "brightness:0.6"},
    .plan = plan,
};
