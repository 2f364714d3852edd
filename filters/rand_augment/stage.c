#include "affine/warp.h"
#include "shared/augment.h"

enum { OPS, MAGNITUDE, FILTER };

static bool draw(const ip_stage_use *use, ip_shape source, ip_drawing *drawing, ip_error *error) {
    (void)error;
    ip_augment_limits limits = {.shear = 0.3,
                                .shift_x = 150.0 / 331 * source.width,
                                .shift_y = 150.0 / 331 * source.height,
                                .degrees = 30,
                                .enhancement = 0.9,
                                .lost_bits = 4};
    for (int i = 0; i < use->values[OPS].integer; i++)
        ip_draw_augmentation(drawing, &limits, use->values[MAGNITUDE].integer, use->values[FILTER].text);
    return true;
}

const ip_stage ip_stage_rand_augment = {
    .name = "rand_augment",
    .summary = "Apply a few random operations at one strength",
    .description =
        "Draws each from the 14 operations of trivial_augment, in either direction. At magnitude 30, a shear "
        "is 0.3, a shift 150/331 of the side, a turn 30 degrees, a factor 0.1 or 1.9, posterize keeps 4 bits "
        "and solarize inverts every level.",
    .pattern = "random",
    .equal_to = "torchvision RandAugment, in distribution",
    .parameters =
        {
            [OPS] = {"ops", "how many operations follow each other", IP_INTEGER, 0, IP_MOST_DRAWN_STAGES,
                     .fallback = "2"},
            [MAGNITUDE] = {"magnitude", "their strength", IP_INTEGER, 0, IP_STRONGEST_MAGNITUDE, .fallback = "9"},
            [FILTER] = {"filter", "for affine and rotate", IP_WORD, .words = ip_warp_filter_names,
                        .fallback = "nearest"},
        },
    .examples = {"rand_augment", "rand_augment:ops=3,magnitude=15,filter=bilinear"},
    .draw = draw,
};
