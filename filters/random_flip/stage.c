#include "pipeline/draw.h"

enum { CHANCE, DIRECTION };

static const char *const directions[] = {"horizontal", "vertical", NULL};

static bool draw(const ip_stage_use *use, ip_shape source, ip_drawing *drawing, ip_error *error) {
    (void)source, (void)error;
    if (ip_draw_chance(drawing, use->values[CHANCE].number))
        ip_write_drawn(drawing, "flip:%s", use->values[DIRECTION].text);
    return true;
}

const ip_stage ip_stage_random_flip = {
    .name = "random_flip",
    .summary = "Mirror some of the images",
    .description = "Draws flip, or nothing.",
    .pattern = "random",
    .equal_to = "torchvision RandomHorizontalFlip, in distribution",
    .parameters =
        {
            [CHANCE] = {"chance", "the share of images that are mirrored", IP_NUMBER, 0, 1, .fallback = "0.5"},
            [DIRECTION] = {"direction", "as in flip", IP_WORD, .words = directions, .fallback = "horizontal"},
        },
    .examples = {"random_flip:0.9", "random_flip", "random_flip:direction=vertical"},
    .keeps_colors = true,
    .takes_16_bits = true,
    .draw = draw,
};
