// What a stage may ask of the planner, and tell it.
#include "pipeline/planner.h"

#include "pipeline/pipeline.h"

ip_shape ip_planner_shape(const ip_planner *planner) {
    if (planner->step_count)
        return planner->steps[planner->step_count - 1]->target;
    return planner->reached.channels ? planner->reached : planner->source;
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

ip_geometry ip_planner_geometry(const ip_planner *planner) {
    return planner->has_moved ? planner->geometry : ip_geometry_unmoved();
}

void ip_planner_move(ip_planner *planner, ip_geometry move) {
    planner->geometry = ip_geometry_then(ip_planner_geometry(planner), move);
    planner->has_moved = true;
}

int ip_planner_free_slot(const ip_planner *planner) {
    return IP_MAX_REPORTS - 1 - planner->condition_count;
}

// The list is made anew, since other branches may share it.
bool ip_planner_require(ip_planner *planner, ip_judge *holds, double limit, ip_error *error) {
    ip_condition *conditions =
        ip_arena_take(planner->arena, ((size_t)planner->condition_count + 1) * sizeof *conditions);
    if (!conditions)
        return ip_fail_memory(error);
    for (int i = 0; i < planner->condition_count; i++)
        conditions[i] = planner->conditions[i];
    int slot = ip_planner_free_slot(planner);
    planner->steps[planner->step_count - 1]->report_slot = slot;
    conditions[planner->condition_count++] = (ip_condition){holds, limit, slot};
    planner->conditions = conditions;
    return true;
}

void ip_planner_note(ip_planner *planner, ip_note note) {
    planner->notes |= note;
}

bool ip_planner_check_size(const ip_planner *planner, int64_t width, int64_t height, ip_error *error) {
    return ip_check_size(width, height, planner->max_pixels, error);
}

bool ip_planner_check_8_bits(const ip_planner *planner, ip_error *error) {
    return ip_planner_shape(planner).sample != IP_U16 ||
           ip_fail(error, IP_ERROR_INPUT, "it takes no 16-bit image; put depth:8 before it");
}

int ip_planner_white(const ip_planner *planner) {
    return planner->white ? planner->white : UINT16_MAX;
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
