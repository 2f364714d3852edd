#include "gray/gray.h"
#include "shared/index_map.h"
#include "shared/places.h"

#include <math.h>

enum { SIZE, BORDER, COLOR, AT, ASPECT };

static bool prepare(ip_stage_use *use, ip_arena *arena, ip_error *error) {
    (void)arena;
    return use->values[SIZE].given || use->values[BORDER].given || use->values[ASPECT].given ||
           ip_fail(error, IP_ERROR_USAGE,
                   "pad needs a size or a border, or an aspect, as in pad:512, pad:border=16 or pad:aspect=1");
}

// Black is the default, and is only a surprise to someone who typed something else.
static bool is_unexpectedly_black(const ip_value *color, const ip_planner *planner) {
    ip_color background = ip_planner_background(planner);
    if (color->given)
        return color->color.alpha < 255 && (color->color.red | color->color.green | color->color.blue) == 0;
    return ip_planner_background_was_given(planner) && (background.red | background.green | background.blue) != 0;
}

// The canvas, from the image's top left corner.
static bool place_canvas(const ip_value *values, ip_shape source, const ip_planner *planner, ip_rect *area,
                         ip_error *error) {
    const ip_value *at = &values[AT];
    int border = values[BORDER].integer;
    int x = at->word < 0 ? (int)at->numbers[0] : 0, y = at->word < 0 ? (int)at->numbers[1] : 0;
    int64_t width = ip_max(x + source.width + 2 * border, values[SIZE].width);
    int64_t height = ip_max(y + source.height + 2 * border, values[SIZE].height);
    double aspect = values[ASPECT].number;
    if (values[ASPECT].given && (double)width < (double)height * aspect)
        width = llround((double)height * aspect);
    else if (values[ASPECT].given)
        height = llround((double)width / aspect);
    if (!ip_planner_check_size(planner, width, height, error))
        return false;
    if (at->word >= 0) {
        x = ip_place_x(at->word, (int)width - source.width - 2 * border);
        y = ip_place_y(at->word, (int)height - source.height - 2 * border);
    }
    *area = (ip_rect){-x - border, -y - border, (int)width, (int)height};
    return true;
}

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    ip_rect area;
    if (!place_canvas(use->values, source, planner, &area, error))
        return false;
    if ((area.width > source.width || area.height > source.height) && !ip_has_alpha(source.channels) &&
        is_unexpectedly_black(&use->values[COLOR], planner))
        ip_planner_note(planner, IP_NOTE_BLACK_PADDING);

    ip_color color = use->values[COLOR].color;
    const uint8_t in_color[] = {color.red, color.green, color.blue, color.alpha};
    const uint8_t in_gray[] = {(uint8_t)ip_gray_of(color.red, color.green, color.blue), color.alpha};
    return ip_add_canvas(planner, area, source.channels < 3 ? in_gray : in_color, error);
}

const ip_stage ip_stage_pad = {
    .name = "pad",
    .summary = "Place on a larger canvas",
    .description =
        "The canvas has at least the given size and at least the given border; pad never crops. With an aspect, one of "
        "its sides then grows to that, rounded. The image is placed inside the border. When it is centred, an odd "
        "pixel goes to the right or the bottom. The channels stay as they are: a gray image gets the "
        "colour's gray, and one without alpha ignores the colour's alpha, so the default is black there, "
        "whatever --background says. The colour is sRGB; on an image with a profile it is converted to look "
        "the same, unless it is a gray.",
    .pattern = "gather",
    .equal_to = "numpy.pad",
    .parameters =
        {
            [SIZE] = {"size", "The least size of the canvas", IP_SIZE, 1, IP_MAX_SIDE},
            [BORDER] = {"border", "The least margin on each side", IP_INTEGER, 0, IP_MAX_SIDE},
            [COLOR] = {"color", "The colour of the canvas", IP_COLOR, .fallback = "transparent"},
            [AT] = {"at", "A place, or X/Y for the image's top left corner", IP_INTEGERS, 0, IP_MAX_SIDE, 2, 2,
                    ip_places, "center"},
            [ASPECT] = {"aspect", "The canvas's width over its height", IP_NUMBER, 0.001, 1000},
        },
    .examples = {"pad:border=24,color=#204060", "pad:384", "pad:400x300,color=white", "pad:aspect=1,at=top-left",
                 "pad:300,at=7/20"},
    .keeps_colors = true,
    .takes_16_bits = true,
    .prepare = prepare,
    .plan = plan,
};
