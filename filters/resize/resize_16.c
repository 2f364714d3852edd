#include "resize/resize_16.h"

#include "resize/weights.h"
#include "shared/index_map.h"

static ip_rect reads(const ip_step *step, ip_rect target) {
    const ip_resize_16 *resize = step->constants;
    ip_span top = ip_taps_16_of(resize, &resize->y, target.y).span;
    ip_span bottom = ip_taps_16_of(resize, &resize->y, target.y + target.height - 1).span;
    return (ip_rect){resize->columns.first, top.first, resize->columns.count, bottom.first + bottom.count - top.first};
}

// It has no `look_behind`: floats that are added in another order would give other bytes.
static const ip_operation operation = {"resize", IP_KIND_WINDOW, IP_LOOPS_16(resize), .reads = reads};

static double response(ip_filter filter, double x) {
    if (filter != IP_LANCZOS)
        return ip_response(filter, x);
    if (x == rint(x) || fabs(x) >= 3)
        return x == 0;
    return 3 * sin(M_PI * x) * sin(M_PI / 3 * x) / (M_PI * M_PI * x * x);
}

// An axis that keeps its size is a box of one pixel.
static ip_resize_pass pass_along(ip_filter filter, ip_resize_axis axis) {
    return ip_resize_pass_for(axis.source == axis.target ? IP_BOX : filter, axis);
}

static ip_axis_16 place_tables(const ip_resize_pass *pass, size_t *size) {
    size_t count = (size_t)pass->axis.count;
    // A pitch that is a power of two would put all of a target's weights in one set of a cache.
    ip_axis_16 axis = {*size, *size + count * sizeof(ip_span), count < 32 ? count : count | 16};
    *size = ip_round_up(axis.weights + (size_t)pass->most_taps * axis.pitch * sizeof(float), sizeof(ip_span));
    return axis;
}

// Neighbouring targets often lie alike over their pixels, as when shrinking by a whole factor.
static bool lie_alike(ip_footprint a, ip_footprint b) {
    return a.pixels.count == b.pixels.count && a.pixels.first - a.centre == b.pixels.first - b.centre;
}

static bool fill_tables(const ip_resize_pass *pass, ip_axis_16 axis, uint8_t *tables, ip_arena *arena) {
    double *responses = ip_arena_take(arena, (size_t)pass->most_taps * sizeof *responses), total = 0;
    ip_footprint known = {{0, 0}};
    for (int target = 0; responses && target < pass->axis.count; target++) {
        ip_footprint footprint = ip_footprint_of(pass, target);
        ((ip_span *)(tables + axis.spans))[target] = footprint.pixels;
        if (!lie_alike(footprint, known)) {
            known = footprint;
            total = 0;
            for (int tap = 0; tap < footprint.pixels.count; tap++)
                total += responses[tap] = response(pass->filter, ip_tap_place(footprint, tap));
        }
        float *weights = (float *)(tables + axis.weights) + target;
        for (int tap = 0; tap < footprint.pixels.count; tap++)
            weights[(size_t)tap * axis.pitch] = (float)(total != 0 ? responses[tap] / total : responses[tap]);
    }
    return responses;
}

static ip_span pixels_read(const ip_resize_pass *pass) {
    ip_span last = ip_footprint_of(pass, pass->axis.count - 1).pixels;
    int first = ip_footprint_of(pass, 0).pixels.first / IP_RESIZE_16_ALIGNMENT * IP_RESIZE_16_ALIGNMENT;
    return (ip_span){first, last.first + last.count - first};
}

static bool add_step(ip_planner *planner, const ip_resize_pass *x, const ip_resize_pass *y, ip_error *error) {
    ip_shape target = ip_planner_shape(planner);
    target.width = x->axis.count;
    target.height = y->axis.count;
    size_t size = sizeof(ip_resize_16);
    ip_resize_16 resize = {.columns = pixels_read(x)};
    resize.x = place_tables(x, &size);
    resize.y = place_tables(y, &size);
    ip_step *step = ip_add_step(planner, &operation, target, size, error);
    if (!step)
        return false;
    *(ip_resize_16 *)step->constants = resize;
    size_t before = ip_resize_16_line(resize.columns.count, target.channels);
    size_t after = ip_resize_16_line(target.width, target.channels);
    step->cpu_scratch_size =
        (IP_RESIZE_16_BAND * (before + after) + (IP_RESIZE_16_LINES + 1) * ip_max_size(before, after)) * sizeof(float);
    step->gpu_scratch_size = (size_t)target.height * before * sizeof(float);
    step->strip_rows = IP_RESIZE_16_BAND;
    ip_arena *arena = ip_planner_arena(planner);
    return (fill_tables(x, resize.x, step->constants, arena) && fill_tables(y, resize.y, step->constants, arena)) ||
           ip_fail_memory(error);
}

// Pixels between the two passes, if that of `down` is the first.
static double pixels_between(const ip_resize_pass *along, const ip_resize_pass *down) {
    return (double)pixels_read(along).count * ip_max(down->axis.count, IP_RESIZE_16_BAND);
}

bool ip_add_resize_16(ip_planner *planner, ip_filter filter, ip_resize_axis x, ip_resize_axis y, ip_error *error) {
    ip_resize_pass along = pass_along(filter, x), down = pass_along(filter, y);
    // Where rows multiply and columns vanish, what lies between would dwarf both images. Then the picture lies down.
    if (pixels_between(&along, &down) <= 8 * pixels_between(&down, &along))
        return add_step(planner, &along, &down, error);
    return ip_add_turn(planner, IP_TURN_TRANSPOSE, error) && add_step(planner, &down, &along, error) &&
           ip_add_turn(planner, IP_TURN_TRANSPOSE, error);
}
