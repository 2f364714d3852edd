#include "work/recipe.h"

ip_recipe ip_default_recipe(const ip_pipeline *pipeline) {
    return (ip_recipe){.pipeline = pipeline,
                       .background = {255, 255, 255, 255},
                       .max_pixels = IP_DEFAULT_MAX_PIXELS,
                       .isa = ip_isa_detect()};
}

int ip_recipe_output_count(const ip_recipe *recipe) {
    return ip_max(recipe->variant_count, 1) * ip_max(recipe->format_count, 1);
}

ip_output_set ip_recipe_outputs(const ip_recipe *recipe, ip_output_set skipped) {
    return UINT64_MAX >> (IP_MAX_OUTPUTS - ip_recipe_output_count(recipe)) & ~skipped;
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
