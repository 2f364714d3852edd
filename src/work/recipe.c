#include "work/recipe.h"

#include "shared/index_map.h"

ip_recipe ip_default_recipe(const ip_pipeline *pipeline) {
    return (ip_recipe){.pipeline = pipeline,
                       .background = {255, 255, 255, 255},
                       .max_pixels = IP_DEFAULT_MAX_PIXELS,
                       .isa = ip_isa_detect()};
}

ip_plan_key ip_plan_key_of(const ip_recipe *recipe, const ip_header *header, ip_format output_format) {
    return (ip_plan_key){.shape = header->shape,
                         .orientation = recipe->keep_orientation ? IP_TURN_NONE : header->metadata.orientation,
                         .flatten = output_format != IP_FORMAT_NONE && !ip_format_holds_alpha(output_format)};
}

static bool plan_flatten(ip_planner *planner, ip_error *error) {
    ip_shape shape = ip_planner_shape(planner);
    // Planes are written as one gray picture, in which alpha is a plane like the others.
    if (!ip_has_alpha(shape.channels) || shape.layout == IP_PLANAR)
        return true;
    ip_pipeline *flatten = ip_pipeline_parse("flatten", error);
    bool planned = flatten && ip_plan_stages(planner, flatten, error);
    ip_pipeline_free(flatten);
    return planned;
}

bool ip_recipe_plan(const ip_recipe *recipe, ip_plan_key key, ip_arena *arena, ip_plan *plan, ip_error *error) {
    ip_planner planner = {.arena = arena,
                          .source = key.shape,
                          .background = recipe->background,
                          .max_pixels = recipe->max_pixels,
                          .literal = recipe->literal_plan,
                          .label = "orientation"};
    if (key.orientation > IP_TURN_NONE && !ip_add_turn(&planner, (ip_turn)key.orientation, error))
        return false;
    if (!ip_plan_stages(&planner, recipe->pipeline, error) || (key.flatten && !plan_flatten(&planner, error)))
        return false;
    *plan = ip_plan_finish(&planner);
    return true;
}
