#include "gray/gray.h"
#include "shared/index_map.h"

enum { SIZE, BORDER, COLOR };

static bool prepare(ip_stage_use *use, ip_arena *arena, ip_error *error) {
    (void)arena;
    return use->values[SIZE].given || use->values[BORDER].given ||
           ip_fail(error, IP_ERROR_USAGE, "pad needs a size or a border, as in pad:512 or pad:border=16");
}

// Black is the default, and is only a surprise to someone who typed something else.
static bool is_unexpectedly_black(const ip_value *color, const ip_planner *planner) {
    ip_color background = ip_planner_background(planner);
    if (color->given)
        return color->color.alpha < 255 && (color->color.red | color->color.green | color->color.blue) == 0;
    return ip_planner_background_was_given(planner) && (background.red | background.green | background.blue) != 0;
}

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    int margins = 2 * use->values[BORDER].integer;
    int width = ip_max(source.width + margins, use->values[SIZE].width);
    int height = ip_max(source.height + margins, use->values[SIZE].height);
    ip_rect area = {ip_centred_crop_start(source.width, width), ip_centred_crop_start(source.height, height), width,
                    height};
    if ((width > source.width || height > source.height) && !ip_has_alpha(source.channels) &&
        is_unexpectedly_black(&use->values[COLOR], planner))
        ip_planner_note(planner, IP_NOTE_BLACK_PADDING);

    ip_color color = use->values[COLOR].color;
    const uint8_t in_color[] = {color.red, color.green, color.blue, color.alpha};
    const uint8_t in_gray[] = {(uint8_t)ip_gray_of(color.red, color.green, color.blue), color.alpha};
    return ip_add_canvas(planner, area, source.channels < 3 ? in_gray : in_color, error);
}

const ip_stage ip_stage_pad = {
    .name = "pad",
    .summary = "Centre on a larger canvas",
    .description = "The canvas has at least the given size and at least the given border; pad never crops. An odd "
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
        },
    .examples = {"pad:border=24,color=#204060", "pad:384", "pad:400x300,color=white"},
    .prepare = prepare,
    .plan = plan,
};
