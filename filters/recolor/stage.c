#include "pipeline/stage.h"
#include "recolor/recolor.h"

#include <math.h>

static const ip_operation operation = {
    .name = "recolor",
    .kind = IP_KIND_POINT,
    .cpu = IP_VARIANTS(ip_recolor_rows),
    .gpu = IP_GPU(ip_recolor_launch),
};

static bool prepare(ip_stage_use *use, ip_arena *arena, ip_error *error) {
    (void)arena;
    int count = use->values[0].count;
    return count % 3 == 0 ||
           ip_fail(error, IP_ERROR_USAGE, "recolor needs three rows of 3 or 4 numbers, so 9 or 12, not %d", count);
}

static int fixed_point(double number) {
    return (int)floor(number * (1 << IP_RECOLOR_BITS) + 0.5);
}

static void fill_row(ip_color_row *row, const double *numbers, int count) {
    for (int c = 0; c < 3; c++) {
        row->high[c] = (int16_t)(fixed_point(numbers[c]) >> IP_RECOLOR_LOW_BITS);
        row->low[c] = (int16_t)(fixed_point(numbers[c]) & ((1 << IP_RECOLOR_LOW_BITS) - 1));
    }
    row->offset = fixed_point(count == 4 ? numbers[3] : 0) + fixed_point(0.5);
}

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    ip_shape target = source;
    target.channels = ip_has_alpha(source.channels) ? 4 : 3;
    ip_step *step = ip_add_step(planner, &operation, target, sizeof(ip_color_matrix), error);
    if (!step)
        return false;
    ip_color_matrix *matrix = step->constants;
    int columns = use->values[0].count / 3;
    for (int c = 0; c < 3; c++)
        fill_row(&matrix->rows[c], use->values[0].numbers + c * columns, columns);
    return true;
}

const ip_stage ip_stage_recolor = {
    .name = "recolor",
    .summary = "Mix the colour channels through a matrix",
    .description = "The matrix is given by rows, for the new red, green and blue. A row's fourth number, if there is "
                   "one, is an offset in levels. Numbers are first rounded to 16 fractional bits; the result is "
                   "rounded and clipped. A gray image becomes RGB. Alpha stays.",
    .pattern = "matrix product",
    .parameters = {{"matrix", "9 or 12 numbers", IP_NUMBERS, -IP_RECOLOR_LIMIT, IP_RECOLOR_LIMIT, 9, 12,
                    .required = true}},
    .examples = {"recolor:0.393/0.769/0.189/0.349/0.686/0.168/0.272/0.534/0.131", "recolor:0/0/1/0/1/0/1/0/0",
                 "recolor:1.5/-0.25/-0.25/10/-0.25/1.5/-0.25/0/0/0/-1/255"},
    .prepare = prepare,
    .plan = plan,
};
