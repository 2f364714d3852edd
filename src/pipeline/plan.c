#include "pipeline/plan.h"

#include "pipeline/colors.h"
#include "core/describe.h"
#include "pipeline/shortcuts.h"

#include <string.h>

ip_shape ip_planner_shape(const ip_planner *planner) {
    return planner->step_count ? planner->steps[planner->step_count - 1]->target : planner->source;
}

ip_color ip_planner_background(const ip_planner *planner) {
    return planner->fitted_background;
}

bool ip_planner_background_was_given(const ip_planner *planner) {
    return planner->background_was_given;
}

ip_arena *ip_planner_arena(ip_planner *planner) {
    return planner->arena;
}

static ip_geometry geometry_so_far(const ip_planner *planner) {
    return planner->has_moved ? planner->geometry : ip_geometry_unmoved();
}

void ip_planner_move(ip_planner *planner, ip_geometry move) {
    planner->geometry = ip_geometry_then(geometry_so_far(planner), move);
    planner->has_moved = true;
}

void ip_planner_note(ip_planner *planner, ip_note note) {
    planner->notes |= note;
}

bool ip_planner_check_size(const ip_planner *planner, int64_t width, int64_t height, ip_error *error) {
    return ip_check_size(width, height, planner->max_pixels, error);
}

static bool make_room_for_step(ip_planner *planner, ip_error *error) {
    if (planner->step_count < planner->capacity)
        return true;
    int capacity = ip_max(8, 2 * planner->capacity);
    ip_step **steps = ip_arena_take(planner->arena, (size_t)capacity * sizeof(ip_step *));
    if (!steps)
        return ip_fail_memory(error);
    for (int i = 0; i < planner->step_count; i++)
        steps[i] = planner->steps[i];
    planner->steps = steps;
    planner->capacity = capacity;
    return true;
}

ip_step *ip_add_step(ip_planner *planner, const ip_operation *operation, ip_shape target, size_t constants_size,
                     ip_error *error) {
    if (!ip_planner_check_size(planner, target.width, target.height, error) || !make_room_for_step(planner, error))
        return NULL;
    ip_step *step = ip_arena_take(planner->arena, sizeof *step);
    void *constants = ip_arena_take_zeroed(planner->arena, constants_size);
    if (!step || !constants) {
        (void)ip_fail_memory(error);
        return NULL;
    }
    *step = (ip_step){.operation = operation,
                      .label = planner->label,
                      .source = ip_planner_shape(planner),
                      .target = target,
                      .constants = constants,
                      .constants_size = constants_size,
                      .report_slot = -1};
    planner->steps[planner->step_count++] = step;
    return step;
}

bool ip_plan_stage(ip_planner *planner, const ip_stage_use *use, ip_error *error) {
    ip_stage_use fitted;
    planner->label = use->stage->name;
    planner->fitted_background = planner->background;
    if (planner->profile.size) {
        fitted = *use;
        use = &fitted;
        if (!ip_fit_typed_colors(planner, &fitted, error))
            return false;
    }
    if (use->stage->plan && !use->stage->plan(use, ip_planner_shape(planner), planner, error)) {
        ip_prefix_error(error, "%s: ", use->stage->name);
        return false;
    }
    if (use->stage->reporter)
        planner->steps[planner->step_count - 1]->report_slot = use->report_slot;
    return true;
}

bool ip_plan_stages(ip_planner *planner, const ip_pipeline *pipeline, ip_error *error) {
    for (int i = 0; i < pipeline->use_count; i++)
        if (!ip_plan_stage(planner, &pipeline->uses[i], error))
            return false;
    return true;
}

ip_plan ip_plan_finish(ip_planner *planner) {
    ip_plan plan = {.source = planner->source,
                    .target = ip_planner_shape(planner),
                    .steps = planner->steps,
                    .step_count = planner->step_count,
                    .geometry = geometry_so_far(planner),
                    .notes = planner->notes,
                    .in_srgb = planner->in_srgb,
                    .assets_serial = planner->assets_serial};
    if (!planner->literal)
        plan.step_count = ip_take_shortcuts(plan.steps, plan.step_count, planner->arena);
    for (int i = 0; i < plan.step_count; i++)
        if (plan.steps[i]->operation->complete)
            plan.steps[i]->operation->complete(plan.steps[i]);
    return plan;
}

ip_rect ip_window_reads(const ip_step *step, ip_rect target, int reach_x, int reach_y) {
    int left = ip_max(target.x - reach_x, 0), right = ip_min(target.x + target.width + reach_x, step->source.width);
    int top = ip_max(target.y - reach_y, 0), bottom = ip_min(target.y + target.height + reach_y, step->source.height);
    return (ip_rect){left, top, right - left, bottom - top};
}

void ip_merge_measurement(const ip_operation *operation, uint64_t *total, const uint64_t *part) {
    if (operation->merge)
        operation->merge(total, part);
    else
        for (size_t i = 0; i < operation->measurement_words; i++)
            total[i] += part[i];
}

void ip_plan_describe(const ip_plan *plan, ip_text *text) {
    for (int i = 0; i < plan->step_count; i++) {
        const ip_step *step = plan->steps[i];
        ip_text_add(text, step->label);
        if (strcmp(step->label, step->operation->name) != 0)
            ip_text_format(text, " (%s)", step->operation->name);
        ip_text_add(text, ": ");
        ip_describe_shape(step->source, text);
        if (step->operation->kind != IP_KIND_MEASURE) {
            ip_text_add(text, " -> ");
            ip_describe_shape(step->target, text);
        }
        ip_text_add(text, "\n");
    }
}
