#include "work/outputs.h"

static void become(const ip_recipe *recipe, ip_work *work, int output) {
    work->output_number = output;
    work->output_format = ip_recipe_format(recipe, output, work->output_format);
}

void ip_outputs_begin(const ip_recipe *recipe, ip_work *work) {
    become(recipe, work, ip_first_output(ip_recipe_outputs(recipe, work->skipped)));
}

bool ip_outputs_list(const ip_recipe *recipe, ip_work *work, ip_arena *arena, ip_error *error) {
    ip_outputs_begin(recipe, work);
    ip_output_set others = ip_recipe_outputs(recipe, work->skipped);
    others &= others - 1;
    if (!others || work->next_output)
        return true;
    ip_work *copy = ip_arena_take(arena, (size_t)__builtin_popcountll(others) * sizeof *copy);
    if (!copy)
        return ip_fail_memory(error);
    for (ip_work *last = work; others; others &= others - 1, last = copy++) {
        *copy = *last;
        become(recipe, copy, ip_first_output(others));
        last->next_output = copy;
    }
    return true;
}

static bool leads_to(const ip_plan *plan, const ip_work *output) {
    return plan->outputs >> output->output_number & 1;
}

ip_work *ip_outputs_first(ip_work *work, const ip_plan *plan) {
    while (work->next_output && !leads_to(plan, work))
        work = work->next_output;
    return work;
}

void ip_outputs_fail(ip_work *work, const ip_plan *plan, const ip_error *error) {
    for (ip_work *output = work; output; output = output->next_output)
        if (leads_to(plan, output) && !output->error.kind)
            output->error = *error;
}

static ip_changes changes_by(const ip_plan *plan, const ip_recipe *recipe, const ip_header *header) {
    bool resized = plan->target.width != header->shape.width || plan->target.height != header->shape.height;
    return (ip_changes){.turned_upright = !recipe->keep_orientation,
                        .moved = resized || ip_geometry_moves(plan->geometry) || plan->target.layout == IP_PLANAR,
                        .swapped_axes = ip_geometry_swaps_axes(plan->geometry),
                        .in_srgb = plan->in_srgb || header->storage.is_cmyk_or_lab,
                        .profile = plan->profile};
}

static void expect_result(const ip_recipe *recipe, ip_work *output, const ip_plan *last) {
    output->is_planned = true;
    output->shape = last->target;
    output->drawn = last->drawn;
    output->geometry = last->upright_geometry;
    output->stored_geometry = last->geometry;
    output->only_moved = last->only_moves;
    output->changes = changes_by(last, recipe, &output->header);
    output->header.notes |= last->notes;
    if (output->header.metadata.hdr_curve && !last->in_srgb)
        output->header.notes |= IP_NOTE_HIGH_DYNAMIC_RANGE;
    if (output->header.metadata.palette && !last->keeps_values)
        output->header.notes |= IP_NOTE_INDICES_CHANGED;
}

void ip_outputs_expect(const ip_recipe *recipe, ip_work *work, const ip_plan *plan) {
    if (plan->failure)
        ip_outputs_fail(work, plan, plan->failure);
    else if (!plan->branches)
        expect_result(recipe, ip_outputs_first(work, plan), plan);
    for (const ip_plan *branch = plan->branches; branch && !plan->pause; branch = branch->sibling)
        ip_outputs_expect(recipe, work, branch);
}

bool ip_outputs_judge(ip_work *work, const ip_plan *plan, const ip_measurement *measurements) {
    for (int i = 0; i < plan->step_count; i++) {
        int slot = plan->steps[i]->report_slot;
        for (ip_work *output = work; slot >= 0 && output; output = output->next_output)
            if (leads_to(plan, output))
                output->measurements[slot] = measurements[slot];
    }
    ip_error verdict;
    if (ip_plan_judge(plan, ip_outputs_first(work, plan)->measurements, &verdict))
        return true;
    ip_outputs_fail(work, plan, &verdict);
    return false;
}

const ip_plan *ip_outputs_resume(const ip_recipe *recipe, ip_work *work, const ip_plan *paused, ip_arena *arena) {
    ip_plan *rest = ip_arena_take(arena, sizeof *rest);
    ip_error error;
    if (rest ? ip_recipe_resume(paused, ip_outputs_first(work, paused)->measurements, arena, rest, &error)
             : ip_fail_memory(&error)) {
        ip_outputs_expect(recipe, work, rest);
        return rest;
    }
    ip_outputs_fail(work, paused, &error);
    return NULL;
}
