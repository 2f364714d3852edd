#include "shared/morphology.h"

enum { SQUARE, CROSS };

const char *const ip_morphology_shapes[] = {[SQUARE] = "square", [CROSS] = "cross", NULL};

static const ip_operation morphology_operation = {
    .name = "morphology",
    .kind = IP_KIND_WINDOW,
    .cpu = IP_VARIANTS(ip_morphology_rows),
    .gpu = IP_GPU(ip_morphology_launch),
    .reads = ip_stencil_reads,
};

bool ip_plan_morphology(const ip_stage_use *use, bool dilates, ip_planner *planner, ip_error *error) {
    ip_shape shape = ip_planner_shape(planner);
    int radius = ip_min(use->values[0].integer, ip_max(shape.width, shape.height) - 1);
    bool cross = use->values[1].word == CROSS;
    ip_morphology morphology = {cross ? radius : ip_min(radius, IP_MORPHOLOGY_MAX_DENSE_RADIUS), 1, cross,
                                dilates ? 255 : 0};
    for (int covered = 0; covered < radius;) {
        ip_step *step = ip_add_stencil(planner, &morphology_operation, &morphology, sizeof morphology, error);
        if (!step)
            return false;
        step->variant = ip_morphology_is_near(&morphology) ? 2 * morphology.radius + cross : 0;
        step->cpu_scratch_size = ip_line_length(shape, morphology.radius);
        // Three of the squares so far, side by side or overlapping, leave no gap.
        covered += morphology.radius;
        morphology.radius = morphology.spacing = ip_min(2 * covered + 1, radius - covered);
    }
    return true;
}
