#include "shared/at_once.h"

#include "pipeline/plan.h"

ip_planner ip_planner_at_once(const ip_image *image, ip_arena *arena) {
    return (ip_planner){.arena = arena, .source = image->shape, .max_pixels = UINT64_MAX, .label = "at once"};
}

bool ip_run_at_once(ip_planner *planner, ip_image *image, ip_error *error) {
    ip_plan plan = ip_plan_finish(planner);
    for (int i = 0; i < plan.step_count; i++) {
        const ip_step *step = plan.steps[i];
        ip_task task = {*image, .constants = step->constants, .asset = step->asset.data,
                        .scratch = ip_arena_take(planner->arena, step->cpu_scratch_size)};
        if (!task.scratch)
            return ip_fail_memory(error);
        if (!ip_image_allocate(&task.target, step->target, planner->arena, error))
            return false;
        step->operation->cpu[ip_isa_detect()](&task, 0, step->target.height);
        *image = task.target;
    }
    return true;
}
