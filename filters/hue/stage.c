#include "hue/hue.h"

static const ip_pixel_map map = IP_PIXEL_MAP(hue);

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)source;
    int shift = (int)(use->values[0].number * 255);
    return ip_add_pixel_map(planner, &map, &shift, error);
}

const ip_stage ip_stage_hue = {
    .name = "hue",
    .summary = "Turn colours around the colour wheel",
    .description = "Pixels go to 8-bit HSV and back, which rounds them even for a turn of 0. The hue gains 255 * turn, "
                   "rounded toward zero, modulo 256. Alpha stays, and a gray image passes through.",
    .pattern = "map",
    .equal_to = "torchvision adjust_hue",
    .parameters = {{"turn", "a share of the wheel; 0.33 takes red to green", IP_NUMBER, -0.5, 0.5, .required = true}},
    .examples = {"hue:0.33", "hue:-0.05"},
    .plan = plan,
};
