#include "affine/warp.h"
#include "shared/augment.h"

static bool draw(const ip_stage_use *use, ip_shape source, ip_drawing *drawing, ip_error *error) {
    static const ip_augment_limits limits = {
        .shear = 0.99, .shift_x = 32, .shift_y = 32, .degrees = 135, .enhancement = 0.99, .lost_bits = 6};
    (void)source, (void)error;
    ip_draw_augmentation(drawing, &limits, ip_draw_index(drawing, IP_STRONGEST_MAGNITUDE + 1), use->values[0].text);
    return true;
}

const ip_stage ip_stage_trivial_augment = {
    .name = "trivial_augment",
    .summary = "Apply one random operation at a random strength",
    .description =
        "Draws one of 14 operations at one of 31 magnitudes, in either direction: nothing; affine, as a shear "
        "along x or y of up to 0.99, or a shift along x or y of up to 32 pixels; rotate by up to 135 degrees; "
        "brightness, saturation, contrast or sharpness from 0.01 to 1.99; posterize down to 2 bits; solarize; "
        "autocontrast; or equalize:like=pillow. The size stays, and what is uncovered is zero.",
    .pattern = "random",
    .equal_to = "torchvision TrivialAugmentWide, in distribution",
    .parameters = {{"filter", "for affine and rotate", IP_WORD, .words = ip_warp_filter_names, .fallback = "nearest",
                    .named_only = true}},
    .examples = {"trivial_augment", "trivial_augment:filter=bilinear"},
    .draw = draw,
};
