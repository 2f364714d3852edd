#include "autocontrast/autocontrast.h"

static const ip_operation operation = {
    .name = "autocontrast",
    .kind = IP_KIND_FROM_MEASUREMENT,
    .cpu = IP_VARIANTS(ip_autocontrast_rows),
    .gpu = IP_GPU(ip_autocontrast_launch),
};

static const ip_operation operation_16 = {"autocontrast", IP_KIND_FROM_MEASUREMENT, IP_LOOPS_16(autocontrast)};

static ip_step *add_steps_16(ip_shape shape, ip_planner *planner, ip_error *error) {
    // Each CPU call searches the histogram again.
    enum { PIXELS_WORTH_A_CALL = 16 * IP_LEVELS_16 };
    if (!ip_add_step(planner, ip_histogram_operation_for(shape), shape, 0, error))
        return NULL;
    ip_step *step = ip_add_step(planner, &operation_16, shape, 0, error);
    if (!step)
        return NULL;
    step->cpu_scratch_size = step->gpu_scratch_size = IP_MAX_CHANNELS * sizeof(ip_stretch_16);
    step->strip_rows = ip_max(1, PIXELS_WORTH_A_CALL / shape.width);
    return step;
}

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    uint64_t cut = (uint64_t)((double)source.width * source.height * use->values[0].number) / 100;
    ip_step *step = source.sample == IP_U16 ? add_steps_16(source, planner, error)
                                            : ip_add_measured_tables(planner, &operation, error);
    if (!step)
        return false;
    step->constants_size = sizeof cut;
    step->constants = ip_arena_copy(ip_planner_arena(planner), &cut, sizeof cut);
    return step->constants || ip_fail_memory(error);
}

const ip_stage ip_stage_autocontrast = {
    .name = "autocontrast",
    .summary = "Stretch each channel from its darkest level to its brightest",
    .description = "A share of the pixels is left out at each end of a colour channel's histogram. The lowest level "
                   "that remains becomes 0 and the highest 255, rounded down between them. A channel with one level "
                   "left stays as it is. Alpha stays.",
    .pattern = "histogram, scan, map",
    .equal_to = "Pillow ImageOps.autocontrast",
    .parameters = {{"percent", "of the pixels, cut from each end", IP_NUMBER, 0, 50, .fallback = "0"}},
    .examples = {"autocontrast:5", "autocontrast"},
    .takes_16_bits = true,
    .plan = plan,
};
