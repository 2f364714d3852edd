#include "dhash/dhash.h"

static const ip_operation differences = {
    .name = "differences",
    .kind = IP_KIND_MEASURE,
    .cpu = IP_VARIANTS(ip_dhash_rows),
    .gpu = IP_GPU(ip_dhash_launch),
    .measurement_words = IP_HASH_WORDS,
};

static bool plan_side(ip_planner *side, ip_error *error) {
    return ip_add_small_gray(side, IP_HASH_SIDE + 1, IP_HASH_SIDE, error) &&
           ip_add_step(side, &differences, ip_planner_shape(side), 0, error);
}

static const ip_operation operation = {.name = "dhash", .measurement_words = IP_HASH_WORDS, IP_SIDE_WORK};
static const ip_reporter reporter = {.operation = &operation, .write_json = ip_hash_write_json, .show = ip_hash_show};

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)use;
    (void)source;
    return ip_add_side_work(planner, &operation, plan_side, error);
}

const ip_stage ip_stage_dhash = {
    .name = "dhash",
    .summary = "Report a hash of where the image gets brighter",
    .description = "The report gets 16 hexadecimal digits. A gray copy, without alpha, is resized to 9x8 with Lanczos, "
                   "and a bit is set for each pixel that is darker than the one to its right. The image passes "
                   "through.",
    .pattern = "gather, reduce",
    .equal_to = "imagehash.dhash on Pillow 12",
    .examples = {"dhash"},
    .reporter = &reporter,
    .plan = plan,
};
