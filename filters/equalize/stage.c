#include "equalize/equalize.h"

enum { OPENCV, PILLOW };

static const char *const libraries[] = {[OPENCV] = "opencv", [PILLOW] = "pillow", NULL};

static const ip_operation operations[] = {
    [OPENCV] = {.name = "equalize",
                .kind = IP_KIND_FROM_MEASUREMENT,
                .cpu = IP_VARIANTS(ip_equalize_rows),
                .gpu = IP_GPU(ip_equalize_launch)},
    [PILLOW] = {.name = "equalize in steps",
                .kind = IP_KIND_FROM_MEASUREMENT,
                .cpu = IP_VARIANTS(ip_equalize_in_steps_rows),
                .gpu = IP_GPU(ip_equalize_in_steps_launch)},
};

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)source;
    return ip_add_measured_tables(planner, &operations[use->values[0].word], error);
}

const ip_stage ip_stage_equalize = {
    .name = "equalize",
    .summary = "Spread each channel's histogram over all levels",
    .description = "A level becomes 255 times the share of the pixels at or below it, leaving out those with the "
                   "lowest level present. Each colour channel is treated alone, and a constant one stays as it is. "
                   "Alpha stays. With like=pillow, a level becomes the number of pixels below it, in steps of a 255th "
                   "of those below the highest level present; a channel with fewer than 255 of those stays.",
    .pattern = "histogram, scan, map",
    .equal_to = "cv2.equalizeHist, or Pillow ImageOps.equalize",
    .parameters = {{"like", "whose arithmetic", IP_WORD, .words = libraries, .fallback = "opencv", .named_only = true}},
    .examples = {"equalize", "equalize:like=pillow"},
    .plan = plan,
};
