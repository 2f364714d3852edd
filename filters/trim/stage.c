#include "shared/index_map.h"
#include "trim/trim.h"

static void merge(uint64_t *total, const uint64_t *part) {
    for (int i = 0; i < IP_REACH_WORDS; i++)
        total[i] = part[i] > total[i] ? part[i] : total[i];
}

// Every row is compared with the top left pixel.
static ip_rect reads(const ip_step *step, ip_rect target) {
    return (ip_rect){0, 0, step->source.width, target.y + target.height};
}

static const ip_operation find_content = {
    .name = "find content",
    .kind = IP_KIND_MEASURE,
    .cpu = IP_VARIANTS(ip_content_rows),
    .gpu = IP_GPU(ip_content_launch),
    .reads = reads,
    .measurement_words = IP_REACH_WORDS,
    .merge = merge,
};

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    ip_step *step = ip_add_step(planner, &find_content, source, sizeof(ip_border), error);
    if (step)
        *(ip_border *)step->constants = (ip_border){use->values[0].integer};
    return step != NULL;
}

static bool plan_measured(const ip_stage_use *use, ip_measurement reach, ip_planner *planner, ip_error *error) {
    (void)use;
    ip_shape source = ip_planner_shape(planner);
    int left = source.width - (int)reach.words[IP_REACH_LEFT], top = source.height - (int)reach.words[IP_REACH_UP];
    ip_rect content = {left, top, (int)reach.words[IP_REACH_RIGHT] - left, (int)reach.words[IP_REACH_DOWN] - top};
    return reach.words[IP_REACH_RIGHT] == 0 || ip_add_crop(planner, content, error);
}

const ip_stage ip_stage_trim = {
    .name = "trim",
    .summary = "Cut off a plain border",
    .description =
        "Keeps the smallest rectangle that holds every pixel which differs from the top left one by more than "
        "the tolerance, in any channel, alpha included. An image without such a pixel stays as it is. The "
        "row's geometry tells what was cut.",
    .pattern = "reduce, then gather",
    .parameters = {{"tolerance", "in levels", IP_INTEGER, 0, 255, .fallback = "10"}},
    .examples = {"trim:160", "trim", "trim:0"},
    .keeps_colors = true,
    .plan = plan,
    .plan_measured = plan_measured,
};
