#include "overlay/overlay.h"
#include "shared/places.h"
#include "srgb/srgb.h"

enum { FILE_NAME, AT, OPACITY, SCALE, MARGIN };

static const ip_operation operation = {
    .name = "overlay",
    .kind = IP_KIND_WINDOW,
    .cpu = IP_VARIANTS(ip_overlay_rows),
    .gpu = IP_GPU(ip_overlay_launch),
};

static bool prepare(ip_stage_use *use, ip_arena *arena, ip_error *error) {
    const ip_value *values = use->values;
    if (values[MARGIN].given && values[AT].word < 0)
        return ip_fail(error, IP_ERROR_USAGE, "margin needs a place by name, as in at=bottom-right");
    return ip_load_mark(values[FILE_NAME].text, values[OPACITY].number, values[SCALE].given, arena, &use->asset, error);
}

static ip_mark_place place_mark(const ip_value *values, const ip_mark *mark, ip_shape shape) {
    const ip_value *at = &values[AT];
    int margin = values[MARGIN].integer;
    if (at->word < 0)
        return (ip_mark_place){(int)at->numbers[0], (int)at->numbers[1]};
    return (ip_mark_place){margin + ip_place_x(at->word, shape.width - mark->width - 2 * margin),
                           margin + ip_place_y(at->word, shape.height - mark->height - 2 * margin)};
}

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    const ip_value *scale = &use->values[SCALE];
    int width = scale->given ? ip_max((int)(scale->number * source.width + 0.5), 1) : 0;
    ip_bytes fitted;
    if ((((const ip_mark *)use->asset.data)->in_color && !ip_add_gray_to_rgb(planner, error)) ||
        !ip_fit_mark(planner, use->asset, width, &fitted, error))
        return false;
    if (!fitted.size && !(ip_add_srgb(planner, error) && ip_fit_mark(planner, use->asset, width, &fitted, error)))
        return false;
    ip_step *step = ip_add_step(planner, &operation, ip_planner_shape(planner), sizeof(ip_mark_place), error);
    if (!step)
        return false;
    step->asset = fitted;
    *(ip_mark_place *)step->constants = place_mark(use->values, (const ip_mark *)step->asset.data, source);
    return true;
}

const ip_stage ip_stage_overlay = {
    .name = "overlay",
    .summary = "Lay a watermark on the image",
    .description =
        "The mark is turned upright, and is clipped to the image. It keeps its size, or with a scale goes through the "
        "stage resize, in its proportions and with sides rounded to nearest. Centring rounds half a pixel up and to "
        "the left. The opacity then scales the mark's alpha, rounded. A mark in colour makes a gray image RGB. The "
        "mark is converted from its own profile, or from sRGB, to the image's, so it looks the same on every image.",
    .pattern = "map of two images",
    .equal_to = "Pillow alpha_composite",
    .parameters =
        {
            [FILE_NAME] = {"file", "the mark, in any format that imgpipe reads", IP_TEXT, .required = true},
            [AT] = {"at", "a place, or X/Y for the mark's top left corner", IP_INTEGERS, -IP_MAX_SIDE, IP_MAX_SIDE, 2,
                    2, ip_places, "center"},
            [OPACITY] = {"opacity", "0 is invisible", IP_NUMBER, 0, 1, .fallback = "1"},
            [SCALE] = {"scale", "the mark's width as a share of the image's", IP_NUMBER, 0.001, 1},
            [MARGIN] = {"margin", "pixels between the mark and the edges that its place names", IP_INTEGER, 0,
                        IP_MAX_SIDE},
        },
    .examples = {"overlay:assets/logo.png,at=bottom-right", "overlay:assets/logo.png,opacity=0.6",
                 "overlay:assets/logo.png,at=-21/3", "overlay:assets/logo.png,at=bottom-right,scale=0.25,margin=8"},
    .keeps_colors = true,
    .prepare = prepare,
    .plan = plan,
};
