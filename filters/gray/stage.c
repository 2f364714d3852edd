#include "gray/gray.h"

const ip_operation ip_gray_operation = {
    .name = "gray",
    .kind = IP_KIND_POINT,
    .cpu = IP_VARIANTS(ip_gray_rows),
    .gpu = IP_GPU(ip_gray_launch),
};

static const ip_operation operation_16 = {"gray", IP_KIND_POINT, IP_LOOPS_16(gray)};

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)use;
    ip_shape target = source;
    target.channels -= 2;
    return source.channels < 3 ||
           ip_add_step(planner, source.sample == IP_U16 ? &operation_16 : &ip_gray_operation, target, 0, error);
}

const ip_stage ip_stage_gray = {
    .name = "gray",
    .summary = "Convert to grayscale",
    .description =
        "Each pixel becomes (19595 R + 38470 G + 7471 B + 32768) >> 16. Alpha stays, and a gray image passes "
        "through.",
    .pattern = "map",
    .equal_to = "Pillow convert(\"L\")",
    .examples = {"gray"},
    .takes_16_bits = true,
    .plan = plan,
};
