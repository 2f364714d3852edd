// Plans a recipe for one image. Outputs share a plan for as long as their steps would be the same, and then each group
// goes on with a copy of the planner. So every output gets the very steps of a run for it alone, but for shortcuts.
#include "work/recipe.h"

#include "codec/metadata/color.h"
#include "pipeline/colors.h"
#include "shared/index_map.h"
#include "srgb/srgb.h"

extern const ip_stage ip_stage_flatten;

// Outputs may part before each of these.
typedef enum phase { SHARED_STAGES, OWN_STAGES, FORMAT, PHASE_COUNT } phase;

// How far planning has come for some outputs.
typedef struct ip_pause {
    const ip_recipe *recipe;
    ip_plan_key key;
    ip_output_set outputs;
    phase phase;
    ip_planner planner;
} progress;

static bool shows_colors(ip_format format) {
    return format != IP_FORMAT_NONE && !ip_format_is_array(format);
}

// WebP stores gray as RGB.
static bool holds_profile(ip_format format, int channels) {
    return format != IP_FORMAT_PNM && (format != IP_FORMAT_WEBP || channels >= 3);
}

static bool lacks_alpha(ip_format format) {
    return format != IP_FORMAT_NONE && !ip_format_holds_alpha(format);
}

static bool heeds_profile(const ip_recipe *recipe, int output, ip_format format) {
    return shows_colors(ip_recipe_format(recipe, output, format)) || ip_recipe_pipeline(recipe, output)->sets_colors;
}

ip_plan_key ip_plan_key_of(const ip_recipe *recipe, const ip_header *header, ip_format output_format) {
    bool heeded = false;
    for (int output = 0; !heeded && output < ip_recipe_output_count(recipe); output++)
        heeded = heeds_profile(recipe, output, output_format);
    return (ip_plan_key){.shape = header->shape,
                         .orientation = recipe->keep_orientation ? IP_TURN_NONE : header->metadata.orientation,
                         .flatten = lacks_alpha(output_format),
                         .format = output_format,
                         .white = (int)header->metadata.maximum,
                         .profile = heeded ? header->metadata.icc : (ip_bytes){0}};
}

// A profile for another colour space says nothing. Bytes that are no profile stay, so that `srgb` can refuse them.
static ip_bytes source_profile(const progress *at, int output) {
    if (!heeds_profile(at->recipe, output, at->key.format))
        return (ip_bytes){0};
    int colors = ip_profile_channels(at->key.profile);
    return colors == 0 || colors == ip_color_channels(at->key.shape.channels) ? at->key.profile : (ip_bytes){0};
}

static bool plan_colors(ip_planner *planner, ip_format format, ip_error *error) {
    ip_shape shape = ip_planner_shape(planner);
    if (!shows_colors(format) || holds_profile(format, shape.channels))
        return true;
    // 16-bit samples are measurements more often than colours, so PNM gets them as they are.
    if (shape.sample == IP_U16)
        return true;
    ip_bytes profile;
    planner->label = "srgb";
    if (!ip_planner_profile(planner, ip_color_channels(shape.channels), &profile, error) ||
        (profile.size && !ip_add_srgb(planner, error)))
        return false;
    ip_planner_forget_profile(planner);
    return true;
}

static bool plan_for_format(progress *at, int output, ip_bytes *profile, ip_error *error) {
    static const ip_stage_use flatten = {.stage = &ip_stage_flatten, .report_slot = -1};
    ip_planner *planner = &at->planner;
    // Planes are written as one gray picture of stored values, in which alpha is a plane like the others.
    if (ip_planner_shape(planner).layout == IP_PLANAR)
        return true;
    ip_format format = ip_recipe_format(at->recipe, output, at->key.format);
    bool flattens = at->recipe->format_count ? lacks_alpha(format) : at->key.flatten;
    return plan_colors(planner, format, error) && (!flattens || ip_plan_stage(planner, &flatten, error)) &&
           (!shows_colors(format) || ip_profile_of_result(planner, profile, error));
}

static bool plan_phase(progress *at, ip_bytes *profile, ip_error *error) {
    int output = ip_first_output(at->outputs);
    if (at->phase == FORMAT)
        return plan_for_format(at, output, profile, error);
    if (at->phase == OWN_STAGES)
        return !at->recipe->variant_count ||
               ip_plan_stages(&at->planner, ip_recipe_pipeline(at->recipe, output), error);
    if (at->planner.next_use == 0)
        at->planner.profile = source_profile(at, output);
    return ip_plan_stages(&at->planner, at->recipe->pipeline, error);
}

static bool stay_together(const progress *at, int a, int b) {
    if (a == b || at->phase == FORMAT)
        return a == b;
    if (at->phase == OWN_STAGES)
        return ip_recipe_variant(at->recipe, a) == ip_recipe_variant(at->recipe, b);
    return source_profile(at, a).size == source_profile(at, b).size;
}

// Those of `outputs` that go through this phase with the first.
static ip_output_set first_group(const progress *at, ip_output_set outputs) {
    ip_output_set group = 0;
    for (ip_output_set left = outputs; left; left &= left - 1)
        if (stay_together(at, ip_first_output(outputs), ip_first_output(left)))
            group |= (ip_output_set)1 << ip_first_output(left);
    return group;
}

static const char *group_name(const progress *at) {
    int output = ip_first_output(at->outputs);
    if (at->phase == FORMAT)
        return ip_format_name(ip_recipe_format(at->recipe, output, at->key.format));
    if (at->phase == OWN_STAGES)
        return ip_recipe_variant(at->recipe, output)->name;
    return source_profile(at, output).size ? "with its profile" : "without its profile";
}

static bool plan_from(progress at, ip_plan *plan, ip_error *error);

// NULL only without memory.
static ip_plan *branch_from(const progress *at, const char *name, ip_error *error) {
    ip_error failure;
    ip_plan *branch = ip_arena_take(at->planner.arena, sizeof *branch);
    if (branch && !plan_from(*at, branch, &failure)) {
        *branch = (ip_plan){.outputs = at->outputs};
        // The plan is kept for other images, which may find memory again.
        if (failure.kind != IP_ERROR_MEMORY)
            branch->failure = ip_arena_copy(at->planner.arena, &failure, sizeof failure);
        branch = branch->failure ? branch : NULL;
    }
    if (branch)
        branch->name = name;
    else
        (void)ip_fail_memory(error);
    return branch;
}

static bool add_branches(progress at, ip_plan *plan, ip_error *error) {
    const ip_step *view = at.phase == OWN_STAGES ? ip_plan_put_off_view(&at.planner, plan) : NULL;
    const ip_plan **link = &plan->branches;
    for (ip_output_set left = at.outputs; left; left &= ~at.outputs) {
        at.outputs = first_group(&at, left);
        progress own = at;
        if (view && !ip_plan_copy_step(&own.planner, view, error))
            return false;
        ip_plan *branch = branch_from(&own, group_name(&at), error);
        if (!branch)
            return false;
        *link = branch;
        link = &branch->sibling;
    }
    return true;
}

static bool add_pause(progress at, ip_plan *plan, ip_error *error) {
    plan->pause = ip_arena_copy(at.planner.arena, &at, sizeof at);
    if (!plan->pause)
        return ip_fail_memory(error);
    at.planner.waiting = NULL;
    plan->branches = branch_from(&at, "then as the pixels decide; if they change nothing", error);
    return plan->branches != NULL;
}

static bool plan_from(progress at, ip_plan *plan, ip_error *error) {
    ip_bytes profile = {0};
    for (; at.phase < PHASE_COUNT && first_group(&at, at.outputs) == at.outputs; at.phase++) {
        if (!plan_phase(&at, &profile, error))
            return false;
        if (at.planner.waiting)
            break;
    }
    *plan = ip_plan_finish(&at.planner);
    plan->profile = profile;
    plan->outputs = at.outputs;
    return at.phase == PHASE_COUNT || (at.planner.waiting ? add_pause : add_branches)(at, plan, error);
}

bool ip_recipe_plan(const ip_recipe *recipe, ip_plan_key key, ip_arena *arena, ip_plan *plan, ip_error *error) {
    // What is derived may point into any variant, so it is kept by one of them and not by the pipeline, which may live
    // longer.
    const ip_pipeline *keeper = ip_recipe_pipeline(recipe, 0);
    progress at = {recipe, key, ip_recipe_outputs(recipe, key.skipped),
                   .planner = {.arena = arena,
                               .source = key.shape,
                               .white = key.white,
                               .derived = keeper->derived,
                               .assets_serial = keeper->serial,
                               .background = recipe->background,
                               .background_was_given = recipe->background_was_given,
                               .max_pixels = recipe->max_pixels,
                               .literal = recipe->literal_plan,
                               .label = "orientation",
                               .seed = recipe->seed,
                               .draw_key = key.draw_key}};
    if (key.orientation > IP_TURN_NONE && !ip_add_turn(&at.planner, (ip_turn)key.orientation, error))
        return false;
    ip_plan_upright(&at.planner);
    return plan_from(at, plan, error);
}

bool ip_recipe_resume(const ip_plan *paused, const ip_measurement *measurements, ip_arena *arena, ip_plan *rest,
                      ip_error *error) {
    progress at = *paused->pause;
    at.planner.arena = arena;
    return ip_plan_measured(&at.planner, measurements, error) && plan_from(at, rest, error);
}
