#include "affine/warp.h"

#include <math.h>

enum { MATRIX, FILTER, COLOR };

static ip_geometry matrix_of(const ip_stage_use *use) {
    const double *numbers = use->values[MATRIX].numbers;
    return (ip_geometry){numbers[0], numbers[1], numbers[2], numbers[3], numbers[4], numbers[5]};
}

static bool prepare(ip_stage_use *use, ip_arena *arena, ip_error *error) {
    (void)arena;
    ip_geometry map = matrix_of(use);
    return fabs(map.a * map.e - map.b * map.d) >= 1e-18 ||
           ip_fail(error, IP_ERROR_USAGE, "this matrix shows only a line of the image: a*e - b*d must not be 0");
}

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    return ip_add_warp(planner, matrix_of(use), source.width, source.height, (ip_warp_filter)use->values[FILTER].word,
                       use->values[COLOR].color, error);
}

const ip_stage ip_stage_affine = {
    .name = "affine",
    .summary = "Shear, shift, scale or turn by a matrix",
    .description =
        "The result has the image's size. Its point (x, y) shows the source's (a x + b y + c, d x + e y + f), "
        "where (0, 0) is the top left corner of the first pixel. Shrinking is not antialiased. Bilinear and "
        "bicubic work on colours that are multiplied by their alpha in 8 bits; like Pillow, they take a "
        "half-transparent canvas colour for one that is multiplied already. The colour fits the image's "
        "channels and profile as in pad.",
    .pattern = "gather",
    .equal_to = "Pillow transform(AFFINE)",
    .parameters =
        {
            [MATRIX] = {"matrix", "a/b/c/d/e/f", IP_NUMBERS, -IP_MAX_SIDE, IP_MAX_SIDE, 6, 6, .required = true},
            [FILTER] = {"filter", "how pixels are weighted", IP_WORD, .words = ip_warp_filter_names,
                        .fallback = "nearest"},
            [COLOR] = {"color", "what lies outside the source", IP_COLOR, .fallback = "transparent"},
        },
    .examples = {"affine:1/0.3/-40/0/1/0", "affine:0.7/0/-3.5/0/1.1/8,color=white",
                 "affine:0.9/0.2/-5/-0.1/0.8/4,filter=bilinear",
                 "affine:0.5/-0.1/3/0.1/0.5/0,filter=bicubic,color=#204060", "affine:0.9/0.1/0/0.01/17000/-8490"},
    .keeps_colors = true,
    .prepare = prepare,
    .plan = plan,
};
