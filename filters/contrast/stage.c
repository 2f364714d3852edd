#include "contrast/contrast.h"

static const ip_pixel_map map = IP_PIXEL_MAP(contrast);

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)source;
    ip_contrast contrast = {.factor = (float)use->values[0].number};
    return ip_add_gray_moments(planner, error) && ip_add_pixel_map(planner, &map, &contrast, error);
}

const ip_stage ip_stage_contrast = {
    .name = "contrast",
    .summary = "Move samples away from the mean gray, or towards it",
    .description = "Each colour sample v becomes m + factor * (v - m), where m is the mean of the image's gray, "
                   "rounded. That is computed in 32-bit floats, clipped and rounded down. Alpha stays, and plays no "
                   "part in the mean.",
    .pattern = "reduce, map",
    .equal_to = "Pillow ImageEnhance.Contrast",
    .parameters = {{"factor", "0 makes one gray, 1 changes nothing", IP_NUMBER, 0, 1000, .required = true}},
    .examples = {"contrast:1.6", "contrast:0.4"},
    .plan = plan,
};
