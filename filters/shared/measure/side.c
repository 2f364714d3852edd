#include "shared/measure/side.h"

#include "pipeline/plan.h"

#include <string.h>

enum { CONSTANT_ALIGNMENT = 16, SCRATCH_ALIGNMENT = 256 };

ip_rect ip_side_work_reads(const ip_step *step, ip_rect target) {
    (void)target;
    return (ip_rect){0, 0, step->source.width, step->source.height};
}

static ip_side_work lay_out(const ip_plan *plan, ip_step *outer) {
    ip_side_work work = {.count = plan->step_count, .scratch_offset = IP_SIDE_TASK_BYTES, .host_steps = plan->steps};
    outer->constants_size = sizeof work;
    for (int i = 0; i < work.count; i++) {
        const ip_step *step = plan->steps[i];
        size_t constants_offset = ip_round_up(outer->constants_size, CONSTANT_ALIGNMENT);
        work.places[i] = (ip_side_step){step->target, work.scratch_offset, constants_offset};
        outer->constants_size = constants_offset + step->constants_size;
        if (i < work.count - 1)
            work.scratch_offset =
                ip_round_up(work.scratch_offset + ip_image_bytes(step->target) + IP_READ_SLACK, SCRATCH_ALIGNMENT);
        outer->cpu_scratch_size = ip_max_size(outer->cpu_scratch_size, step->cpu_scratch_size);
        outer->gpu_scratch_size = ip_max_size(outer->gpu_scratch_size, step->gpu_scratch_size);
    }
    outer->cpu_scratch_size += work.scratch_offset;
    outer->gpu_scratch_size += work.scratch_offset;
    return work;
}

static bool hold_plan(ip_step *step, const ip_plan *plan, ip_arena *arena, ip_error *error) {
    if (plan->step_count > IP_MOST_SIDE_STEPS)
        return ip_fail(error, IP_ERROR_INPUT, "over the limit of %d steps on the side", IP_MOST_SIDE_STEPS);
    ip_side_work work = lay_out(plan, step);
    step->strip_rows = step->source.height; // one call does it all, so only one thread needs the scratch memory
    uint8_t *constants = step->constants = ip_arena_take(arena, step->constants_size);
    if (!constants)
        return ip_fail_memory(error);
    memcpy(constants, &work, sizeof work);
    for (int i = 0; i < work.count; i++)
        memcpy(constants + work.places[i].constants_offset, plan->steps[i]->constants, plan->steps[i]->constants_size);
    return true;
}

ip_step *ip_add_side_work(ip_planner *planner, const ip_operation *operation, ip_side_plan *plan, ip_error *error) {
    ip_planner side = {.arena = ip_planner_arena(planner),
                       .source = ip_planner_shape(planner),
                       .max_pixels = UINT64_MAX,
                       .label = operation->name};
    if (!plan(&side, error))
        return NULL;
    ip_plan planned = ip_plan_finish(&side);
    ip_step *step = ip_add_step(planner, operation, side.source, 0, error);
    return step && hold_plan(step, &planned, side.arena, error) ? step : NULL;
}
