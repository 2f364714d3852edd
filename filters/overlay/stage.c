#include "overlay/overlay.h"
#include "srgb/srgb.h"

enum { FILE_NAME, AT, OPACITY };

// Three rows of three.
static const char *const places[] = {"top-left", "top",         "top-right", "left",         "center",
                                     "right",    "bottom-left", "bottom",    "bottom-right", NULL};

static const ip_operation operation = {
    .name = "overlay",
    .kind = IP_KIND_WINDOW,
    .cpu = IP_VARIANTS(ip_overlay_rows),
    .gpu = IP_GPU(ip_overlay_launch),
};

static bool prepare(ip_stage_use *use, ip_arena *arena, ip_error *error) {
    return ip_load_mark(use->values[FILE_NAME].text, use->values[OPACITY].number, arena, &use->asset, error);
}

static ip_mark_place place_mark(const ip_value *at, const ip_mark *mark, ip_shape shape) {
    if (at->word < 0)
        return (ip_mark_place){(int)at->numbers[0], (int)at->numbers[1]};
    return (ip_mark_place){(shape.width - mark->width) * (at->word % 3) >> 1,
                           (shape.height - mark->height) * (at->word / 3) >> 1};
}

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    const ip_mark *mark = (const ip_mark *)use->asset.data;
    ip_bytes fitted;
    if ((mark->in_color && !ip_add_gray_to_rgb(planner, error)) || !ip_fit_mark(planner, use->asset, &fitted, error))
        return false;
    if (!fitted.size && !(ip_add_srgb(planner, error) && ip_fit_mark(planner, use->asset, &fitted, error)))
        return false;
    ip_step *step = ip_add_step(planner, &operation, ip_planner_shape(planner), sizeof(ip_mark_place), error);
    if (!step)
        return false;
    *(ip_mark_place *)step->constants = place_mark(&use->values[AT], mark, source);
    step->asset = fitted.size ? fitted : use->asset;
    return true;
}

const ip_stage ip_stage_overlay = {
    .name = "overlay",
    .summary = "Lay a watermark on the image",
    .description = "The mark keeps its size, is turned upright, and is clipped to the image. Centring rounds half a "
                   "pixel up and to the left. The opacity scales the mark's alpha, rounded. A mark in colour makes a "
                   "gray image RGB. The mark is converted from its own profile, or from sRGB, to the image's, so it "
                   "looks the same on every image.",
    .pattern = "map of two images",
    .equal_to = "Pillow alpha_composite",
    .parameters =
        {
            [FILE_NAME] = {"file", "the mark, in any format that imgpipe reads", IP_TEXT, .required = true},
            [AT] = {"at", "a place, or X/Y for the mark's top left corner", IP_INTEGERS, -IP_MAX_SIDE, IP_MAX_SIDE, 2,
                    2, places, "center"},
            [OPACITY] = {"opacity", "0 is invisible", IP_NUMBER, 0, 1, .fallback = "1"},
        },
    .examples = {"overlay:assets/logo.png,at=bottom-right", "overlay:assets/logo.png,opacity=0.6",
                 "overlay:assets/logo.png,at=-21/3"},
    .keeps_colors = true,
    .prepare = prepare,
    .plan = plan,
};
