#include "shared/stencil/morphology.h"

enum { SQUARE, CROSS };

const char *const ip_morphology_shapes[] = {[SQUARE] = "square", [CROSS] = "cross", NULL};

static const ip_operation morphology_operation = {
    .name = "morphology",
    .kind = IP_KIND_WINDOW,
    .cpu = IP_VARIANTS(ip_morphology_rows),
    .gpu = IP_GPU(ip_morphology_launch),
    .reads = ip_stencil_reads,
};

static const ip_operation operation_16 = {"morphology", IP_KIND_WINDOW, IP_LOOPS_16(morphology),
                                          .reads = ip_stencil_reads};

bool ip_plan_morphology(const ip_stage_use *use, bool dilates, ip_planner *planner, ip_error *error) {
    ip_shape shape = ip_planner_shape(planner);
    int radius = ip_min(use->values[0].integer, ip_max(shape.width, shape.height) - 1);
    bool cross = use->values[1].word == CROSS;
    ip_morphology morphology = {cross ? radius : ip_min(radius, IP_MORPHOLOGY_MAX_DENSE_RADIUS), 1, cross,
                                dilates ? 255 : 0};
    const ip_operation *operation = shape.sample == IP_U16 ? &operation_16 : &morphology_operation;
    for (int covered = 0; covered < radius;) {
        ip_step *step = ip_add_stencil(planner, operation, &morphology, sizeof morphology, error);
        if (!step)
            return false;
        step->variant = ip_morphology_is_near(&morphology) ? 2 * morphology.radius + cross : 0;
        step->cpu_scratch_size = ip_line_length(shape, morphology.radius) * (size_t)ip_sample_bytes(shape.sample);
        // Three of the squares so far, side by side or overlapping, leave no gap.
        covered += morphology.radius;
        morphology.radius = morphology.spacing = ip_min(2 * covered + 1, radius - covered);
    }
    return true;
}
