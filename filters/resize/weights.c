// The order of the floating-point operations here decides the last bit of a weight, and so a pixel now and then.
#include "resize/weights.h"

#include <math.h>

static double sinc(double x) {
    return x == 0 ? 1 : sin(x * M_PI) / (x * M_PI);
}

static double lanczos(double x) {
    return x >= -3 && x < 3 ? sinc(x) * sinc(x / 3) : 0;
}

static double bicubic(double x) {
    x = fabs(x);
    if (x < 1)
        return (1.5 * x - 2.5) * x * x + 1;
    return x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
}

static double bilinear(double x) {
    return fabs(x) < 1 ? 1 - fabs(x) : 0;
}

static double box(double x) {
    return x > -0.5 && x <= 0.5;
}

static const struct {
    double (*at)(double x);
    double support;
} filters[] = {
    [IP_LANCZOS] = {lanczos, 3}, [IP_BICUBIC] = {bicubic, 2}, [IP_BILINEAR] = {bilinear, 1}, [IP_BOX] = {box, 0.5}};

static double scale_of(ip_resize_axis axis) {
    return (double)axis.source / axis.target;
}

// A shrinking filter is stretched, so that every source pixel counts.
static double stretch_of(ip_resize_axis axis) {
    return axis.source > axis.target ? scale_of(axis) : 1;
}

static double centre_of(ip_resize_axis axis, int index) {
    return (index + 0.5) * scale_of(axis);
}

static ip_span span_of(ip_filter filter, ip_resize_axis axis, int index) {
    double centre = centre_of(axis, index), support = filters[filter].support * stretch_of(axis);
    int first = ip_max((int)(centre - support + 0.5), 0), end = ip_min((int)(centre + support + 0.5), axis.source);
    return (ip_span){first, end - first};
}

ip_span ip_filter_span(ip_filter filter, ip_resize_axis axis) {
    ip_span low = span_of(filter, axis, axis.first), high = span_of(filter, axis, axis.first + axis.count - 1);
    return (ip_span){low.first, high.first + high.count - low.first};
}

static int most_taps(ip_filter filter, ip_resize_axis axis) {
    return ip_min((int)(2 * filters[filter].support * stretch_of(axis)) + 2, axis.source);
}

static size_t most_groups(ip_filter filter, ip_resize_axis axis) {
    return ip_divide_up((size_t)most_taps(filter, axis) + IP_GROUP_TAPS - 1, IP_GROUP_TAPS);
}

static size_t pitch_of(ip_filter filter, ip_resize_axis axis) {
    size_t group_size = sizeof(ip_weight_group) + IP_GROUP_TAPS / 2 * sizeof(ip_weight_pair);
    return ip_round_up(sizeof(ip_taps) + most_groups(filter, axis) * group_size, sizeof(ip_taps));
}

size_t ip_pass_size(ip_filter filter, ip_resize_axis axis) {
    return sizeof(ip_resize_pass) + (size_t)axis.count * pitch_of(filter, axis);
}

static double place_of(ip_resize_axis axis, int index, int pixel) {
    return (pixel - centre_of(axis, index) + 0.5) * (1 / stretch_of(axis));
}

static void compute_weights(ip_filter filter, ip_resize_axis axis, int index, ip_span span, double *weights) {
    for (int tap = 0; tap < span.count; tap++)
        weights[tap] = filters[filter].at(place_of(axis, index, span.first + tap));
}

typedef struct turn {
    double sine, cosine;
} turn;

static turn turn_of(double x) {
    return (turn){sin(x * (M_PI / 3)), cos(x * (M_PI / 3))};
}

// Two sines a tap would take longer than resizing a small image. The angle-sum and triple-angle formulas need two for
// each target pixel, and are within 1e-12 of `lanczos`. `steps` has the turn from the first tap to each.
static void estimate_lanczos(ip_resize_axis axis, int index, ip_span span, const turn *steps, double *weights) {
    turn first = turn_of(place_of(axis, index, span.first));
    for (int tap = 0; tap < span.count; tap++) {
        double x = place_of(axis, index, span.first + tap);
        double sine = first.sine * steps[tap].cosine + first.cosine * steps[tap].sine, square = sine * sine;
        weights[tap] =
            fabs(x) > 0.01 && fabs(x) < 3 ? (3 - 4 * square) * square / (M_PI * M_PI / 3 * x * x) : lanczos(x);
    }
}

// False when a weight lies so near a half that an estimate may have been rounded the wrong way.
static bool store_weights(ip_taps *taps, const double *weights) {
    ip_weight_group *groups = (ip_weight_group *)ip_weight_groups(taps);
    ip_weight_pair *pairs = (ip_weight_pair *)ip_weight_pairs(taps);
    unsigned count = (unsigned)taps->count;
    double total = 0;
    for (unsigned tap = 0; tap < count; tap++)
        total += weights[tap];
    bool certain = true;
    for (unsigned tap = 0, place = (unsigned)taps->lead; tap < count; tap++, place++) {
        double scaled = (total != 0 ? weights[tap] / total : weights[tap]) * (1 << IP_WEIGHT_BITS);
        int weight = (int)(scaled + copysign(0.5, scaled));
        certain &= fabs(scaled - weight) < 0.4999;
        pairs[place / 2].high[place % 2] = (int16_t)(weight >> 8);
        pairs[place / 2].low[place % 2] = (int16_t)(weight & 255);
        for (int digit = 0; digit < IP_WEIGHT_DIGITS; digit++, weight = (weight + 128) >> 8)
            groups[place / IP_GROUP_TAPS].digits[digit][place % IP_GROUP_TAPS] = (int8_t)weight;
    }
    return certain;
}

bool ip_fill_pass(ip_resize_pass *pass, ip_filter filter, ip_resize_axis axis, int origin, bool along_rows,
                  ip_arena *arena) {
    size_t room = (size_t)most_taps(filter, axis);
    bool estimates = filter == IP_LANCZOS && axis.count > 2;
    double *weights = ip_arena_take(arena, room * sizeof *weights);
    turn *steps = ip_arena_take(arena, estimates ? room * sizeof *steps : 1);
    if (!weights || !steps)
        return false;
    for (size_t tap = 0; estimates && tap < room; tap++)
        steps[tap] = turn_of((double)tap / stretch_of(axis));
    pass->pitch = (int)pitch_of(filter, axis);
    pass->scale = (float)scale_of(axis);
    for (int i = 0; i < axis.count; i++) {
        ip_span span = span_of(filter, axis, axis.first + i);
        ip_taps *taps = (ip_taps *)ip_taps_at(pass, i);
        int first = span.first - origin;
        *taps = (ip_taps){first, span.count, along_rows ? first % IP_GROUP_TAPS : 0, (int)most_groups(filter, axis)};
        pass->most_taps = ip_max(pass->most_taps, span.count);
        if (estimates)
            estimate_lanczos(axis, axis.first + i, span, steps, weights);
        if (!estimates || !store_weights(taps, weights)) {
            compute_weights(filter, axis, axis.first + i, span, weights);
            store_weights(taps, weights);
        }
    }
    size_t panel_pixels = ip_pixels_under(pass, ip_min(axis.count, IP_PANEL_TARGETS)) + IP_PANEL_ALIGNMENT - 1;
    pass->panel_steps = (int)ip_divide_up(panel_pixels, IP_PANEL_STEP_TAPS);
    return true;
}
