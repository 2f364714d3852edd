#include "threshold/adaptive.h"
#include "threshold/threshold.h"

#include <string.h>

enum { LEVEL, RADIUS, OFFSET };
enum { OTSU, ADAPTIVE };

static const char *const methods[] = {[OTSU] = "otsu", [ADAPTIVE] = "adaptive", NULL};

static const ip_operation otsu = {
    .name = "otsu",
    .kind = IP_KIND_FROM_MEASUREMENT,
    .cpu = IP_VARIANTS(ip_otsu_rows),
    .gpu = IP_GPU(ip_otsu_launch),
};

static const ip_operation otsu_16 = {"otsu", IP_KIND_FROM_MEASUREMENT, IP_LOOPS_16(otsu)};
static const ip_operation threshold_16 = {"threshold", IP_KIND_POINT, IP_LOOPS_16(threshold)};

#define ADAPTIVE_OPERATION                                                                                             \
    .name = "adaptive threshold", .kind = IP_KIND_WINDOW, .cpu = IP_VARIANTS(ip_adaptive_rows),                        \
    .gpu = IP_GPU(ip_adaptive_launch), .reads = ip_stencil_reads

static const ip_operation adaptive = {ADAPTIVE_OPERATION}, adaptive_16 = {ADAPTIVE_OPERATION};

// A pipeline that is spelled out has every default, so those pass.
static bool prepare(ip_stage_use *use, ip_arena *arena, ip_error *error) {
    (void)arena;
    for (int i = RADIUS; use->values[LEVEL].word != ADAPTIVE && i <= OFFSET; i++)
        if (strcmp(use->values[i].text, use->stage->parameters[i].fallback) != 0)
            return ip_fail(error, IP_ERROR_USAGE, "%s belongs to threshold:adaptive", use->stage->parameters[i].name);
    return true;
}

static bool plan_adaptive(int radius, int offset, ip_shape source, ip_planner *planner, ip_error *error) {
    int area = (2 * radius + 1) * (2 * radius + 1);
    ip_adaptive box = {radius, offset, area, (float)(1.0 / area)};
    ip_step *step =
        ip_add_stencil(planner, source.sample == IP_U16 ? &adaptive_16 : &adaptive, &box, sizeof box, error);
    if (step)
        step->cpu_scratch_size = IP_ADAPTIVE_CPU_LINES * ip_line_length(source, radius) * sizeof(int32_t);
    return step != NULL;
}

static bool plan_otsu_16(ip_shape source, ip_planner *planner, ip_error *error) {
    // Each CPU call searches the histogram again.
    enum { PIXELS_WORTH_A_CALL = 64 * IP_LEVELS_16 };
    if (!ip_add_step(planner, ip_histogram_operation_for(source), source, 0, error))
        return false;
    ip_step *step = ip_add_step(planner, &otsu_16, source, 0, error);
    if (!step)
        return false;
    step->cpu_scratch_size = step->gpu_scratch_size = IP_MAX_CHANNELS * sizeof(int);
    step->strip_rows = ip_max(1, PIXELS_WORTH_A_CALL / source.width);
    return true;
}

static bool plan_level_16(int level, ip_shape source, ip_planner *planner, ip_error *error) {
    const int thresholds[] = {level, level, level};
    ip_step *step = ip_add_step(planner, &threshold_16, source, sizeof thresholds, error);
    if (step)
        memcpy(step->constants, thresholds, sizeof thresholds);
    return step != NULL;
}

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    const ip_value *values = use->values;
    if (values[LEVEL].word == ADAPTIVE)
        return plan_adaptive(values[RADIUS].integer, values[OFFSET].integer, source, planner, error);
    if (source.sample == IP_U16)
        return values[LEVEL].word == OTSU ? plan_otsu_16(source, planner, error)
                                          : plan_level_16(values[LEVEL].integer, source, planner, error);
    if (values[LEVEL].word == OTSU)
        return ip_add_measured_tables(planner, &otsu, error);
    uint8_t levels[IP_LEVELS];
    for (int level = 0; level < IP_LEVELS; level++)
        levels[level] = ip_stepped(level, values[LEVEL].integer);
    return ip_add_table(planner, levels, error);
}

const ip_stage ip_stage_threshold = {
    .name = "threshold",
    .summary = "Make every sample black or white",
    .description =
        "A colour sample above the level becomes white, and any other 0. With otsu, each colour channel of each image "
        "gets the level that best splits its histogram in two. With adaptive, which suits unevenly lit pages, each "
        "sample's level is the rounded mean of the box around it, less the offset; borders repeat, and the inside of "
        "a dark area that is wider than the box becomes white. Alpha stays.",
    .pattern = "histogram, scan, map; stencil",
    .equal_to = "cv2.threshold, or cv2.adaptiveThreshold with MEAN_C",
    .parameters =
        {
            [LEVEL] = {"level", "the highest level that becomes 0", IP_INTEGER, 0, 255, .words = methods,
                       .fallback = "127", .is_level = true},
            [RADIUS] = {"radius", "for adaptive: pixels that the box reaches each way", IP_INTEGER, 1,
                        IP_ADAPTIVE_MAX_RADIUS, .fallback = "15"},
            [OFFSET] = {"offset", "for adaptive: how far below the mean black begins", IP_INTEGER, -255, 255,
                        .fallback = "10", .is_level = true},
        },
    .examples = {"threshold:otsu", "threshold:100", "threshold:adaptive", "threshold:adaptive,radius=2,offset=-3",
                 "threshold:adaptive,radius=150,offset=0"},
    .takes_16_bits = true,
    .prepare = prepare,
    .plan = plan,
};
