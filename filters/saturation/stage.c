#include "saturation/saturation.h"

static const ip_pixel_map map = IP_PIXEL_MAP(saturation);

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)source;
    float factor = (float)use->values[0].number;
    return ip_add_pixel_map(planner, &map, &factor, error);
}

const ip_stage ip_stage_saturation = {
    .name = "saturation",
    .summary = "Make colours stronger or weaker",
    .description =
        "Each colour sample v becomes g + factor * (v - g), where g is the pixel's gray. That is computed in "
        "32-bit floats, clipped and rounded down. Alpha stays, and a gray image passes through.",
    .pattern = "map",
    .equal_to = "Pillow ImageEnhance.Color",
    .parameters = {{"factor", "0 makes gray, 1 changes nothing", IP_NUMBER, 0, 1000, .required = true}},
    .examples = {"saturation:1.8", "saturation:0.3"},
    .plan = plan,
};
