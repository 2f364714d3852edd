#include "work/recipe.h"

#include "codec/metadata/color.h"
#include "pipeline/colors.h"
#include "shared/index_map.h"
#include "srgb/srgb.h"

extern const ip_stage ip_stage_flatten;

ip_recipe ip_default_recipe(const ip_pipeline *pipeline) {
    return (ip_recipe){.pipeline = pipeline,
                       .background = {255, 255, 255, 255},
                       .max_pixels = IP_DEFAULT_MAX_PIXELS,
                       .isa = ip_isa_detect()};
}

int ip_recipe_output_count(const ip_recipe *recipe) {
    return ip_max(recipe->variant_count, 1) * ip_max(recipe->format_count, 1);
}

const ip_variant *ip_recipe_variant(const ip_recipe *recipe, int output) {
    return recipe->variant_count ? &recipe->variants[output / ip_max(recipe->format_count, 1)] : NULL;
}

const ip_pipeline *ip_recipe_pipeline(const ip_recipe *recipe, int output) {
    return recipe->variant_count ? ip_recipe_variant(recipe, output)->pipeline : recipe->pipeline;
}

ip_format ip_recipe_format(const ip_recipe *recipe, int output, ip_format otherwise) {
    return recipe->format_count ? recipe->formats[output % recipe->format_count] : otherwise;
}

int ip_recipe_quality(const ip_recipe *recipe, ip_format format) {
    return recipe->qualities[format] ? recipe->qualities[format] : recipe->encode.quality;
}

static bool shows_colors(ip_format format) {
    return format != IP_FORMAT_NONE && !ip_format_is_array(format);
}

// WebP stores gray as RGB.
static bool holds_profile(ip_format format, int channels) {
    return format != IP_FORMAT_PNM && (format != IP_FORMAT_WEBP || channels >= 3);
}

static bool heeds_profile(const ip_recipe *recipe, ip_format format) {
    return shows_colors(format) || recipe->pipeline->sets_colors;
}

ip_plan_key ip_plan_key_of(const ip_recipe *recipe, const ip_header *header, ip_format output_format) {
    return (ip_plan_key){.shape = header->shape,
                         .orientation = recipe->keep_orientation ? IP_TURN_NONE : header->metadata.orientation,
                         .flatten = output_format != IP_FORMAT_NONE && !ip_format_holds_alpha(output_format),
                         .format = output_format,
                         .profile = heeds_profile(recipe, output_format) ? header->metadata.icc : (ip_bytes){0}};
}

// A profile for another colour space says nothing. Bytes that are no profile stay, so that `srgb` can refuse them.
static ip_bytes source_profile(const ip_recipe *recipe, ip_plan_key key) {
    if (!heeds_profile(recipe, key.format))
        return (ip_bytes){0};
    int colors = ip_profile_channels(key.profile);
    return colors == 0 || colors == ip_color_channels(key.shape.channels) ? key.profile : (ip_bytes){0};
}

static bool plan_colors(ip_planner *planner, ip_format format, ip_error *error) {
    ip_shape shape = ip_planner_shape(planner);
    if (!shows_colors(format) || holds_profile(format, shape.channels))
        return true;
    ip_bytes profile;
    planner->label = "srgb";
    if (!ip_planner_profile(planner, ip_color_channels(shape.channels), &profile, error) ||
        (profile.size && !ip_add_srgb(planner, error)))
        return false;
    ip_planner_forget_profile(planner);
    return true;
}

static bool plan_for_format(ip_planner *planner, ip_plan_key key, ip_bytes *profile, ip_error *error) {
    static const ip_stage_use flatten = {.stage = &ip_stage_flatten, .report_slot = -1};
    // Planes are written as one gray picture of stored values, in which alpha is a plane like the others.
    if (ip_planner_shape(planner).layout == IP_PLANAR)
        return true;
    return plan_colors(planner, key.format, error) && (!key.flatten || ip_plan_stage(planner, &flatten, error)) &&
           (!shows_colors(key.format) || ip_profile_of_result(planner, profile, error));
}

bool ip_recipe_plan(const ip_recipe *recipe, ip_plan_key key, ip_arena *arena, ip_plan *plan, ip_error *error) {
    ip_planner planner = {.arena = arena,
                          .source = key.shape,
                          .profile = source_profile(recipe, key),
                          .derived = recipe->pipeline->derived,
                          .assets_serial = recipe->pipeline->serial,
                          .background = recipe->background,
                          .background_was_given = recipe->background_was_given,
                          .max_pixels = recipe->max_pixels,
                          .literal = recipe->literal_plan,
                          .label = "orientation",
                          .seed = recipe->seed,
                          .draw_key = key.draw_key};
    ip_bytes profile = {0};
    if (key.orientation > IP_TURN_NONE && !ip_add_turn(&planner, (ip_turn)key.orientation, error))
        return false;
    if (!ip_plan_stages(&planner, recipe->pipeline, error) || !plan_for_format(&planner, key, &profile, error))
        return false;
    *plan = ip_plan_finish(&planner);
    plan->profile = profile;
    return true;
}
