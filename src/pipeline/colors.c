// A picture keeps its file's profile until it is converted. While it has other channels than the file, its profile is
// one with the same grays. Viewers ignore a profile that they cannot use, and so does all but a conversion that was
// asked for.
#include "pipeline/colors.h"

#include "codec/metadata/color.h"
#include "color/profile.h"
#include "pipeline/value.h"

ip_bytes ip_planner_file_profile(const ip_planner *planner) {
    return planner->profile;
}

void ip_planner_forget_profile(ip_planner *planner) {
    planner->profile = (ip_bytes){0};
    planner->in_srgb = true;
}

bool ip_planner_derive(ip_planner *planner, const ip_derivation *derivation, ip_bytes *result, ip_error *error) {
    bool kept;
    if (!ip_derive(planner->derived, derivation, planner->arena, result, &kept, error))
        return false;
    if (!kept)
        planner->assets_serial = 0;
    return true;
}

static bool restate(const ip_derivation *derivation, ip_arena *arena, ip_bytes *result, ip_error *error) {
    ip_error failure;
    int colors = ip_profile_channels(derivation->profile);
    if (ip_restate_profile(derivation->profile, colors, (int)derivation->number, arena, result, &failure))
        return true;
    *result = (ip_bytes){0};
    return failure.kind != IP_ERROR_MEMORY || ip_fail_memory(error);
}

bool ip_planner_profile(ip_planner *planner, int colors, ip_bytes *profile, ip_error *error) {
    *profile = (ip_bytes){0};
    return !ip_profile_channels(planner->profile) ||
           ip_planner_derive(planner, &(ip_derivation){restate, planner->profile, NULL, (uint32_t)colors}, profile,
                             error);
}

bool ip_planner_fits_file_profile(const ip_planner *planner) {
    return ip_color_channels(ip_planner_shape(planner).channels) == ip_color_channels(planner->source.channels);
}

bool ip_profile_of_result(ip_planner *planner, ip_bytes *profile, ip_error *error) {
    if (!ip_planner_fits_file_profile(planner))
        return ip_planner_profile(planner, ip_color_channels(ip_planner_shape(planner).channels), profile, error);
    *profile = ip_profile_channels(planner->profile) ? planner->profile : (ip_bytes){0};
    return true;
}

// A profile that only converts one way leaves the colour as it is.
static bool convert_color(const ip_derivation *derivation, ip_arena *arena, ip_bytes *result, ip_error *error) {
    ip_error failure;
    uint32_t *pixel = ip_arena_copy(arena, &derivation->number, sizeof *pixel);
    *result = (ip_bytes){(const uint8_t *)pixel, sizeof *pixel};
    return (pixel && (ip_convert_pixels((ip_bytes){0}, derivation->profile, pixel, 1, &failure) ||
                      failure.kind != IP_ERROR_MEMORY)) ||
           ip_fail_memory(error);
}

// Grays stay: bars and backgrounds are expected to be exactly white, black or the level that was typed.
static bool fit_color(ip_planner *planner, ip_color *color, ip_error *error) {
    ip_derivation derivation = {convert_color, .number = color->red | color->green << 8 | (uint32_t)color->blue << 16};
    if (color->red == color->green && color->red == color->blue)
        return true;
    if (!ip_planner_profile(planner, 3, &derivation.profile, error))
        return false;
    if (!derivation.profile.size)
        return true;
    ip_bytes converted;
    if (!ip_planner_derive(planner, &derivation, &converted, error))
        return false;
    *color = (ip_color){converted.data[0], converted.data[1], converted.data[2], color->alpha};
    return true;
}

bool ip_fit_typed_colors(ip_planner *planner, ip_stage_use *use, ip_error *error) {
    for (int i = 0; i < ip_parameter_count(use->stage); i++)
        if (use->stage->parameters[i].type == IP_COLOR && !fit_color(planner, &use->values[i].color, error))
            return false;
    planner->fitted_background = planner->background;
    return fit_color(planner, &planner->fitted_background, error);
}
