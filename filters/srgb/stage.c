#include "color/profile.h"
#include "shared/table.h"
#include "srgb/byte_tables.h"
#include "srgb/srgb.h"

static const ip_operation by_matrix = {
    .name = "colour matrix",
    .kind = IP_KIND_POINT,
    .cpu = IP_VARIANTS(ip_srgb_matrix_rows),
    .gpu = IP_GPU(ip_srgb_matrix_launch),
};

static const ip_operation by_grid = {
    .name = "colour grid",
    .kind = IP_KIND_POINT,
    .cpu = IP_VARIANTS(ip_srgb_grid_rows),
    .gpu = IP_GPU(ip_srgb_grid_launch),
};

static bool make_conversion(const ip_derivation *derivation, ip_arena *arena, ip_bytes *result, ip_error *error) {
    if (!ip_make_conversion(derivation->profile, (int)derivation->number, arena, result, error))
        return false;
    if (((const ip_conversion *)result->data)->form != IP_CONVERT_BY_MATRIX)
        return true;
    ip_matrix_asset *asset = ip_arena_take_zeroed(arena, sizeof *asset);
    if (!asset)
        return ip_fail_memory(error);
    asset->matrix = *(const ip_matrix_conversion *)result->data;
    ip_fill_byte_tables(&asset->matrix, &asset->bytes);
    *result = (ip_bytes){(const uint8_t *)asset, sizeof *asset};
    return true;
}

bool ip_add_srgb(ip_planner *planner, ip_error *error) {
    ip_shape shape = ip_planner_shape(planner);
    int colors = ip_color_channels(shape.channels);
    ip_derivation derivation = {make_conversion, ip_planner_file_profile(planner), NULL, (uint32_t)colors};
    if (!ip_planner_fits_file_profile(planner) && !ip_planner_profile(planner, colors, &derivation.profile, error))
        return false;
    ip_planner_forget_profile(planner);
    ip_bytes conversion;
    if (!derivation.profile.size)
        return true;
    if (!ip_planner_check_8_bits(planner, error) || !ip_planner_derive(planner, &derivation, &conversion, error))
        return false;
    ip_conversion_form form = ((const ip_conversion *)conversion.data)->form;
    if (form == IP_CONVERT_BY_CURVE)
        return ip_add_table(planner, ((const ip_curve_conversion *)conversion.data)->levels, error);
    ip_step *step = ip_add_step(planner, form == IP_CONVERT_BY_MATRIX ? &by_matrix : &by_grid, shape, 0, error);
    if (step)
        step->asset = conversion;
    return step != NULL;
}

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)use, (void)source;
    return ip_add_srgb(planner, error);
}

const ip_stage ip_stage_srgb = {
    .name = "srgb",
    .summary = "Convert from the file's colour profile to sRGB",
    .description =
        "Converts from the colours that the file states, with the perceptual intent; gray stays gray, with sRGB's "
        "curve. The output carries no profile, which viewers take for sRGB. A file that states none stays as it is. "
        "The stage may stand anywhere before one that changes colours, such as gray, gamma or convolve, and is "
        "cheapest after a resize or a crop.",
    .pattern = "map",
    .equal_to = "Little CMS",
    .examples = {"srgb"},
    .placement = IP_SETS_COLORS,
    .keeps_colors = true,
    .plan = plan,
};
