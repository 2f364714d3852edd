#include "shared/patch.h"

#include <math.h>

enum { SIZE, SCALE, RATIO, FILTER };

static const char *const filters[] = {"lanczos", "bicubic", "bilinear", "box", "nearest", NULL};

static bool prepare(ip_stage_use *use, ip_arena *arena, ip_error *error) {
    (void)arena;
    return ip_check_range(use, SCALE, error) && ip_check_range(use, RATIO, error);
}

static ip_rect largest_in_centre(ip_shape source, double narrowest, double widest) {
    int width = source.width, height = source.height;
    double ratio = (double)width / height;
    if (ratio < narrowest)
        height = ip_max((int)rint(width / narrowest), 1);
    else if (ratio > widest)
        width = ip_max((int)rint(height * widest), 1);
    return (ip_rect){(source.width - width) / 2, (source.height - height) / 2, width, height};
}

static ip_rect draw_patch(const ip_value *values, ip_shape source, ip_drawing *drawing) {
    for (int attempt = 0; attempt < IP_PATCH_ATTEMPTS; attempt++) {
        ip_patch_sides sides = ip_draw_patch_sides(drawing, source, &values[SCALE], &values[RATIO]);
        double width = sides.numerator, height = sides.denominator;
        if (width > 0 && width <= source.width && height > 0 && height <= source.height)
            return ip_draw_patch_place(drawing, source, (int)width, (int)height);
    }
    return largest_in_centre(source, values[RATIO].numbers[0], values[RATIO].numbers[1]);
}

static bool draw(const ip_stage_use *use, ip_shape source, ip_drawing *drawing, ip_error *error) {
    (void)error;
    const ip_value *values = use->values;
    ip_write_drawn_crop(drawing, draw_patch(values, source, drawing));
    ip_write_drawn(drawing, "resize:%dx%d,filter=%s", values[SIZE].width, values[SIZE].height, values[FILTER].text);
    return true;
}

const ip_stage ip_stage_random_resized_crop = {
    .name = "random_resized_crop",
    .summary = "Cut out a random rectangle and scale it to a size",
    .description = "Draws crop, then resize, which sees no pixel outside the crop. The area is drawn evenly, the ratio "
                   "evenly in its logarithm, and the place evenly among all that fit. When ten rectangles in a row do "
                   "not fit, the crop is the largest one in the centre that has an allowed ratio.",
    .pattern = "random",
    .equal_to = "torchvision RandomResizedCrop, in distribution",
    .parameters =
        {
            [SIZE] = {"size", "the size of the result", IP_SIZE, 1, IP_MAX_SIDE, .required = true},
            [SCALE] = {"scale", "the least and the greatest share of the area", IP_NUMBERS, 0, 100, 2, 2,
                       .fallback = "0.08/1"},
            [RATIO] = {"ratio", "the least and the greatest width to height", IP_NUMBERS, 0.001, 1000, 2, 2,
                       .fallback = "0.75/1.3333"},
            [FILTER] = {"filter", "as in resize", IP_WORD, .words = filters, .fallback = "bilinear"},
        },
    .examples = {"random_resized_crop:160", "random_resized_crop:96x64,scale=0.5/1,ratio=1/2,filter=bicubic"},
    .keeps_colors = true,
    .takes_16_bits = true,
    .prepare = prepare,
    .draw = draw,
};
