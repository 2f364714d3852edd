#include "pipeline/plan.h"

#include "pipeline/colors.h"
#include "pipeline/draw.h"
#include "pipeline/reader.h"
#include "pipeline/shortcuts.h"

#include <math.h>
#include <string.h>

static double highest_number(const ip_value *value) {
    double highest = value->number;
    for (int i = 0; value->numbers && i < value->count; i++)
        highest = fmax(highest, value->numbers[i]);
    return highest;
}

static bool check_depth(const ip_planner *planner, const ip_stage_use *use, ip_error *error) {
    if (!use->stage->takes_16_bits)
        return ip_planner_check_8_bits(planner, error);
    int top = ip_top_level(ip_planner_shape(planner).sample);
    for (int i = 0; i < IP_MAX_PARAMETERS; i++)
        if (use->stage->parameters[i].is_level && highest_number(&use->values[i]) > top)
            return ip_fail(error, IP_ERROR_INPUT, "the image has 8 bits here, so its levels end at 255, not %.0f",
                           highest_number(&use->values[i]));
    return true;
}

static bool plan_labelled(ip_planner *planner, const ip_stage_use *use, const char *label,
                          const ip_measurement *measured, ip_error *error) {
    ip_stage_use fitted;
    int steps_before = planner->step_count, channels_before = ip_planner_shape(planner).channels;
    planner->label = label;
    planner->fitted_background = planner->background;
    if (planner->profile.size) {
        fitted = *use;
        use = &fitted;
        if (!ip_fit_typed_colors(planner, &fitted, error))
            return false;
    }
    if (measured ? !use->stage->plan_measured(use, *measured, planner, error)
                 : !check_depth(planner, use, error) ||
                       (use->stage->plan && !use->stage->plan(use, ip_planner_shape(planner), planner, error))) {
        if (error->kind != IP_ERROR_DROPPED)
            ip_prefix_error(error, "%s: ", label);
        return false;
    }
    // Mixing channels leaves white where it was.
    if (!use->stage->keeps_colors && !use->stage->reporter && planner->step_count > steps_before &&
        ip_planner_shape(planner).channels == channels_before)
        planner->white = 0;
    if (use->stage->reporter && !measured)
        planner->steps[planner->step_count - 1]->report_slot = use->report_slot;
    return true;
}

bool ip_plan_stage(ip_planner *planner, const ip_stage_use *use, ip_error *error) {
    if (!plan_labelled(planner, use, use->stage->name, NULL, error))
        return false;
    if (use->stage->plan_measured) {
        planner->waiting = use;
        planner->waiting_slot = use->stage->reporter ? use->report_slot : ip_planner_free_slot(planner);
        planner->steps[planner->step_count - 1]->report_slot = planner->waiting_slot;
    }
    return true;
}

bool ip_plan_measured(ip_planner *planner, const ip_measurement *measurements, ip_error *error) {
    const ip_stage_use *use = planner->waiting;
    planner->waiting = NULL;
    return plan_labelled(planner, use, use->stage->name, &measurements[planner->waiting_slot], error);
}

// What is planned is read from the text, so running that text gives the same pixels.
static bool plan_random(ip_planner *planner, const ip_stage_use *use, ip_drawing *drawing, ip_error *error) {
    size_t start = drawing->text->length;
    if (!check_depth(planner, use, error) || !use->stage->draw(use, ip_planner_shape(planner), drawing, error)) {
        ip_prefix_error(error, "%s: ", use->stage->name);
        return false;
    }
    ip_stage_reader reader = {ip_text_string(drawing->text) + start, .arena = planner->arena, .error = error};
    while (ip_reach_next_stage(&reader)) {
        const ip_stage *stage = ip_read_stage_name(&reader, NULL);
        ip_stage_use plain;
        if (!stage || !ip_read_stage_values(&reader, stage, &plain) ||
            !plan_labelled(planner, &plain, use->stage->name, NULL, error))
            return false;
    }
    return true;
}

static bool plan_uses(ip_planner *planner, const ip_pipeline *pipeline, ip_text *drawn, ip_error *error) {
    if (planner->drawn)
        ip_text_add(drawn, planner->drawn);
    for (int i = 0; pipeline->draws && !planner->drawn && i < planner->next_use; i++)
        ip_add_stage_text(drawn, pipeline->uses[i].text);
    while (planner->next_use < pipeline->use_count && !planner->waiting) {
        const ip_stage_use *use = &pipeline->uses[planner->next_use++];
        if (use->stage->draw) {
            ip_drawing drawing = ip_drawing_for(planner->seed, planner->draw_key, planner->random_count++, drawn);
            if (!plan_random(planner, use, &drawing, error))
                return false;
            continue;
        }
        if (pipeline->draws)
            ip_add_stage_text(drawn, use->text);
        if (!ip_plan_stage(planner, use, error))
            return false;
    }
    return true;
}

static bool keep_drawn(ip_planner *planner, const ip_text *drawn, ip_error *error) {
    planner->drawn = drawn->failed ? NULL : ip_arena_copy(planner->arena, ip_text_string(drawn), drawn->length + 1);
    return planner->drawn || ip_fail_memory(error);
}

static bool check_geometry(ip_geometry moved, ip_error *error) {
    return isfinite(moved.a + moved.b + moved.c + moved.d + moved.e + moved.f) ||
           ip_fail(error, IP_ERROR_INPUT, "the stages enlarge the picture beyond any number");
}

void ip_plan_upright(ip_planner *planner) {
    planner->before_stages = ip_planner_geometry(planner);
    planner->has_moved = false;
}

bool ip_plan_stages(ip_planner *planner, const ip_pipeline *pipeline, ip_error *error) {
    ip_text drawn = {0};
    bool planned =
        plan_uses(planner, pipeline, &drawn, error) && (!pipeline->draws || keep_drawn(planner, &drawn, error));
    ip_text_free(&drawn);
    return planned && check_geometry(ip_planner_geometry(planner), error);
}

static ip_geometry without_negative_zeros(ip_geometry moved) {
    return (ip_geometry){moved.a + 0, moved.b + 0, moved.c + 0, moved.d + 0, moved.e + 0, moved.f + 0};
}

static bool changes_values(const ip_step *step) {
    return step->operation->kind != IP_KIND_INDEX_MAP && step->operation->kind != IP_KIND_MEASURE &&
           step->target.layout == step->source.layout;
}

static bool only_moves(const ip_step *step) {
    ip_view view;
    return step->operation->kind == IP_KIND_MEASURE || ip_step_is_view(step, &view) || ip_step_changes_nothing(step);
}

ip_plan ip_plan_finish(ip_planner *planner) {
    ip_plan plan = {.source = planner->reached.channels ? planner->reached : planner->source,
                    .target = ip_planner_shape(planner),
                    .steps = planner->steps,
                    .step_count = planner->step_count,
                    .geometry = ip_geometry_then(planner->before_stages, ip_planner_geometry(planner)),
                    .upright_geometry = without_negative_zeros(ip_planner_geometry(planner)),
                    .drawn = planner->drawn,
                    .conditions = planner->conditions,
                    .condition_count = planner->condition_count,
                    .notes = planner->notes,
                    .in_srgb = planner->in_srgb,
                    .assets_serial = planner->assets_serial};
    // Before the shortcuts, which depend on where the plan branches.
    for (int i = 0; i < plan.step_count; i++)
        planner->did_more_than_move |= !only_moves(plan.steps[i]);
    if (!planner->literal)
        plan.step_count = ip_take_shortcuts(plan.steps, plan.step_count, planner->arena);
    for (int i = 0; i < plan.step_count; i++) {
        planner->changed_values |= changes_values(plan.steps[i]);
        if (plan.steps[i]->operation->complete)
            plan.steps[i]->operation->complete(plan.steps[i]);
    }
    plan.keeps_values = !planner->changed_values;
    plan.only_moves = !planner->did_more_than_move;
    planner->reached = plan.target;
    planner->steps = NULL;
    planner->step_count = planner->capacity = 0;
    return plan;
}

const ip_step *ip_plan_put_off_view(ip_planner *planner, ip_plan *plan) {
    if (planner->literal || !ip_end_with_view(plan->steps, plan->step_count))
        return NULL;
    const ip_step *view = plan->steps[--plan->step_count];
    planner->reached = plan->target = view->source;
    return view;
}

bool ip_plan_copy_step(ip_planner *planner, const ip_step *step, ip_error *error) {
    ip_step *copy = ip_add_step(planner, step->operation, step->target, step->constants_size, error);
    if (!copy)
        return false;
    void *constants = memcpy(copy->constants, step->constants, step->constants_size);
    *copy = *step;
    copy->constants = constants;
    return true;
}

bool ip_plan_append(ip_plan *plan, const ip_plan *rest, ip_arena *arena) {
    ip_plan whole = *rest;
    whole.source = plan->source;
    whole.step_count += plan->step_count;
    whole.steps = ip_arena_take(arena, (size_t)whole.step_count * sizeof(ip_step *));
    if (!whole.steps)
        return false;
    for (int i = 0; i < whole.step_count; i++)
        whole.steps[i] = i < plan->step_count ? plan->steps[i] : rest->steps[i - plan->step_count];
    *plan = whole;
    return true;
}

bool ip_plan_judge(const ip_plan *plan, const ip_measurement *measurements, ip_error *error) {
    for (int i = 0; i < plan->condition_count; i++) {
        const ip_condition *condition = &plan->conditions[i];
        if (!condition->holds(measurements[condition->slot], condition->limit, error))
            return false;
    }
    return true;
}
