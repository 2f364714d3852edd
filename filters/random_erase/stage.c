#include "shared/patch.h"

enum { CHANCE, SCALE, RATIO, COLOR };

static bool prepare(ip_stage_use *use, ip_arena *arena, ip_error *error) {
    (void)arena;
    return ip_check_range(use, SCALE, error) && ip_check_range(use, RATIO, error);
}

static bool draw(const ip_stage_use *use, ip_shape source, ip_drawing *drawing, ip_error *error) {
    (void)error;
    const ip_value *values = use->values;
    if (!ip_draw_chance(drawing, values[CHANCE].number))
        return true;
    for (int attempt = 0; attempt < IP_PATCH_ATTEMPTS; attempt++) {
        ip_patch_sides sides = ip_draw_patch_sides(drawing, source, &values[SCALE], &values[RATIO]);
        double height = sides.numerator, width = sides.denominator;
        if (width >= source.width || height >= source.height)
            continue;
        ip_rect patch = ip_draw_patch_place(drawing, source, (int)width, (int)height);
        if (patch.width > 0 && patch.height > 0)
            ip_write_drawn(drawing, "erase:%dx%d,x=%d,y=%d%s%s", patch.width, patch.height, patch.x, patch.y,
                           values[COLOR].given ? ",color=" : "", values[COLOR].given ? values[COLOR].text : "");
        break;
    }
    return true;
}

const ip_stage ip_stage_random_erase = {
    .name = "random_erase",
    .summary = "Fill a random rectangle in some of the images",
    .description =
        "Draws erase, or nothing. The area is drawn evenly, the ratio evenly in its logarithm, and the place "
        "evenly. When ten rectangles in a row are as wide or as high as the image, nothing is erased. The "
        "stage stands before normalize, so what torchvision's zero after normalizing gives is the mean "
        "colour here: color=#7c7468 for ImageNet.",
    .pattern = "random",
    .equal_to = "torchvision RandomErasing, in distribution",
    .parameters =
        {
            [CHANCE] = {"chance", "the share of images that get a rectangle", IP_NUMBER, 0, 1, .fallback = "0.5"},
            [SCALE] = {"scale", "the least and the greatest share of the area", IP_NUMBERS, 0, 1, 2, 2,
                       .fallback = "0.02/0.33"},
            [RATIO] = {"ratio", "the least and the greatest height to width", IP_NUMBERS, 0.001, 1000, 2, 2,
                       .fallback = "0.3/3.3"},
            [COLOR] = {"color", "as in erase", IP_COLOR, .fallback = "transparent"},
        },
    .examples = {"random_erase:1", "random_erase:0.25,scale=0.1/0.2,color=#7c7468"},
    .keeps_colors = true,
    .prepare = prepare,
    .draw = draw,
};
