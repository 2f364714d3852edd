#include "shared/patch.h"

enum { SIZE, PAD };

static bool draw(const ip_stage_use *use, ip_shape source, ip_drawing *drawing, ip_error *error) {
    int width = use->values[SIZE].width, height = use->values[SIZE].height, border = use->values[PAD].integer;
    source.width += 2 * border;
    source.height += 2 * border;
    if (!ip_check_size(source.width, source.height, UINT64_MAX, error))
        return false;
    if (source.width < width || source.height < height)
        return ip_fail(error, IP_ERROR_INPUT, "%dx%d does not fit into %dx%d; put pad:%dx%d or a resize before it",
                       width, height, source.width, source.height, width, height);
    if (border)
        ip_write_drawn(drawing, "pad:border=%d", border);
    ip_write_drawn_crop(drawing, ip_draw_patch_place(drawing, source, width, height));
    return true;
}

const ip_stage ip_stage_random_crop = {
    .name = "random_crop",
    .summary = "Cut out a rectangle at a random place",
    .description = "Draws pad, if there is a border, and crop. Every place that fits is as likely as the others. An "
                   "image that is too small even with its border fails.",
    .pattern = "random",
    .equal_to = "torchvision RandomCrop, in distribution",
    .parameters =
        {
            [SIZE] = {"size", "the size of the result", IP_SIZE, 1, IP_MAX_SIDE, .required = true},
            [PAD] = {"pad", "a border of zeros that each side gets first", IP_INTEGER, 0, IP_MAX_SIDE, .fallback = "0"},
        },
    .examples = {"random_crop:160", "random_crop:32,pad=4"},
    .keeps_colors = true,
    .takes_16_bits = true,
    .draw = draw,
};
