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

static size_t pitch_of(ip_filter filter, ip_resize_axis axis) {
    size_t places = ip_round_up((size_t)most_taps(filter, axis) + IP_GROUP_TAPS - 1, IP_GROUP_TAPS);
    return sizeof(ip_taps) + places / 2 * sizeof(ip_weight_pair);
}

size_t ip_pass_size(ip_filter filter, ip_resize_axis axis) {
    return sizeof(ip_resize_pass) + (size_t)axis.count * pitch_of(filter, axis);
}

static void store_weights(ip_taps *taps, const double *weights, double total) {
    ip_weight_pair *pairs = (ip_weight_pair *)(taps + 1);
    for (int tap = 0, place = taps->lead; tap < taps->count; tap++, place++) {
        double share = total != 0 ? weights[tap] / total : weights[tap];
        int weight = (int)(share * (1 << IP_WEIGHT_BITS) + copysign(0.5, share));
        pairs[place / 2].high[place % 2] = (int16_t)(weight >> 8);
        pairs[place / 2].low[place % 2] = (int16_t)(weight & 255);
    }
}

bool ip_fill_pass(ip_resize_pass *pass, ip_filter filter, ip_resize_axis axis, int origin, bool along_rows,
                  ip_arena *arena) {
    double *weights = ip_arena_take(arena, (size_t)most_taps(filter, axis) * sizeof *weights);
    if (!weights)
        return false;
    pass->pitch = (int)pitch_of(filter, axis);
    pass->scale = scale_of(axis);
    double squeeze = 1 / stretch_of(axis);
    for (int i = 0; i < axis.count; i++) {
        ip_span span = span_of(filter, axis, axis.first + i);
        double centre = centre_of(axis, axis.first + i), total = 0;
        for (int tap = 0; tap < span.count; tap++) {
            weights[tap] = filters[filter].at((span.first + tap - centre + 0.5) * squeeze);
            total += weights[tap];
        }
        ip_taps *taps = (ip_taps *)ip_taps_at(pass, i);
        taps->first = span.first - origin;
        taps->count = span.count;
        taps->lead = along_rows ? taps->first % IP_GROUP_TAPS : 0;
        taps->groups = (taps->lead + taps->count + IP_GROUP_TAPS - 1) / IP_GROUP_TAPS;
        store_weights(taps, weights, total);
    }
    return true;
}
