#include "deskew/shear.h"

#include <math.h>

static ip_rect rows_between(const ip_step *step, int first, int last) {
    first = ip_clamp(first, 0, step->source.height - 1);
    last = ip_clamp(last, 0, step->source.height - 1);
    return (ip_rect){0, first, step->source.width, last - first + 1};
}

static ip_rect sliding_rows_read(const ip_step *step, ip_rect target) {
    int reach = IP_SHEAR_TONE_REACH * ((const ip_shear *)step->constants)->spacing;
    return rows_between(step, target.y - reach, target.y + target.height - 1 + reach);
}

static ip_rect sliding_columns_read(const ip_step *step, ip_rect target) {
    int left = ip_shear_taps_at(step->constants, 0).first;
    int right = ip_shear_taps_at(step->constants, step->source.width - 1).first;
    return rows_between(step, target.y + ip_min(left, right), target.y + target.height + 2 + ip_max(left, right));
}

static const ip_operation slide_rows = {
    .name = "slide rows",
    .kind = IP_KIND_WINDOW,
    .cpu = IP_VARIANTS(ip_slide_rows),
    .gpu = IP_GPU(ip_slide_rows_launch),
    .reads = sliding_rows_read,
};

static const ip_operation slide_columns = {
    .name = "slide columns",
    .kind = IP_KIND_WINDOW,
    .cpu = IP_VARIANTS(ip_slide_columns),
    .gpu = IP_GPU(ip_slide_columns_launch),
    .reads = sliding_columns_read,
};

// The lines get this length, and the centre stays the centre.
static bool add_shear(ip_planner *planner, const ip_operation *operation, int length, double slope, int spacing,
                      ip_error *error) {
    ip_shape target = ip_planner_shape(planner);
    bool of_rows = operation == &slide_rows;
    int *side = of_rows ? &target.width : &target.height, lines = of_rows ? target.height : target.width;
    double start = (*side - length) / 2.0 - slope * (lines - 1) / 2;
    *side = length;
    ip_step *step = ip_add_step(planner, operation, target, sizeof(ip_shear), error);
    if (!step)
        return false;
    *(ip_shear *)step->constants = (ip_shear){llround(start * 0x1p32), llround(slope * 0x1p32), spacing};
    step->cpu_scratch_size = ip_shear_line_length(target) * (of_rows ? 1 : IP_SHEAR_COLUMN_LINES);
    step->strip_rows = of_rows ? 0 : 128;
    return true;
}

bool ip_add_sheared_turn(ip_planner *planner, double degrees, bool expands, ip_error *error) {
    ip_shape source = ip_planner_shape(planner);
    double angle = degrees * (M_PI / 180), cosine = cos(angle), sine = sin(angle), slope = tan(angle / 2);
    int width = expands ? (int)ceil(source.width * cosine + source.height * fabs(sine)) : source.width;
    int height = expands ? (int)ceil(source.height * cosine + source.width * fabs(sine)) : source.height;
    // Wide enough that the last shear uncovers nothing.
    int between = width + 2 * ((int)(fabs(slope) * height / 2) + 3);
    int spacing = 1 + ip_min(source.width, source.height) / 256;
    double x = source.width / 2.0, y = source.height / 2.0;
    ip_planner_move(planner, (ip_geometry){cosine, -sine, width / 2.0 - cosine * x + sine * y, sine, cosine,
                                           height / 2.0 - sine * x - cosine * y});
    return add_shear(planner, &slide_rows, between, slope, spacing, error) &&
           add_shear(planner, &slide_columns, height, -sine, spacing, error) &&
           add_shear(planner, &slide_rows, width, slope, 0, error);
}
