// Pillow's filters and the arithmetic that turns them into whole-number weights, for both devices. The order of the
// floating-point operations decides the last bit of a weight, and so a pixel now and then.
#pragma once

#include "resize/resize.h"

#include <math.h>

IP_BEGIN_C

// Not for Lanczos.
IP_SHARED double ip_response(ip_filter filter, double x) {
    if (filter == IP_BOX)
        return x > -0.5 && x <= 0.5;
    x = fabs(x);
    if (filter == IP_BILINEAR)
        return x < 1 ? 1 - x : 0;
    if (x < 1)
        return (1.5 * x - 2.5) * x * x + 1;
    return x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
}

// A shrinking filter is stretched, so that every source pixel counts.
IP_SHARED double ip_stretch(const ip_resize_pass *pass) {
    return pass->scale > 1 ? pass->scale : 1;
}

// How far a target's taps reach to each side.
IP_SHARED double ip_reach(const ip_resize_pass *pass) {
    double support = pass->filter == IP_LANCZOS ? 3 : pass->filter == IP_BICUBIC ? 2 : pass->filter == IP_BOX ? 0.5 : 1;
    return support * ip_stretch(pass);
}

// One target of a pass, on its axis. Taps are counted along the axis, whichever way the source lies.
typedef struct ip_footprint {
    ip_span pixels;
    double centre, inverse_stretch;
} ip_footprint;

IP_SHARED ip_footprint ip_footprint_of(const ip_resize_pass *pass, int target) {
    int index = pass->axis.first + (pass->direction > 0 ? target : pass->axis.count - 1 - target);
    double centre = (index + 0.5) * pass->scale, reach = ip_reach(pass);
    int first = ip_max((int)(centre - reach + 0.5), 0), end = ip_min((int)(centre + reach + 0.5), pass->axis.source);
    ip_footprint footprint = {{first, end - first}, centre, 1 / ip_stretch(pass)};
    return footprint;
}

// Where those pixels are in the step's source.
IP_SHARED ip_span ip_source_span(const ip_resize_pass *pass, ip_span pixels) {
    pixels.first = pass->direction > 0 ? pixels.first - pass->origin : pass->origin + 1 - pixels.first - pixels.count;
    return pixels;
}

IP_SHARED double ip_tap_place(ip_footprint footprint, int tap) {
    return (footprint.pixels.first + tap - footprint.centre + 0.5) * footprint.inverse_stretch;
}

IP_SHARED int ip_whole_weight(double response, double total) {
    double scaled = (total != 0 ? response / total : response) * (1 << IP_WEIGHT_BITS);
    return (int)(scaled + copysign(0.5, scaled));
}

IP_SHARED const int *ip_listed_weights(const ip_resize_pass *pass) {
    return (const int *)(pass + 1);
}

// What the weights of one target have in common.
typedef struct ip_weigher {
    ip_filter filter;
    int direction;
    ip_footprint footprint;
    ip_span span; // in the step's source
    double total;
    const int *listed;
} ip_weigher;

IP_SHARED ip_weigher ip_weigher_of(const ip_resize_pass *pass, const int *listed, int target) {
    ip_footprint footprint = ip_footprint_of(pass, target);
    ip_weigher weigher = {pass->filter, pass->direction, footprint, ip_source_span(pass, footprint.pixels), 0, NULL};
    if (pass->filter == IP_LANCZOS)
        weigher.listed = listed + (size_t)target * (size_t)pass->most_taps;
    else
        for (int tap = 0; tap < footprint.pixels.count; tap++)
            weigher.total += ip_response(pass->filter, ip_tap_place(footprint, tap));
    return weigher;
}

// That of pixel span.first + `offset` of the step's source.
IP_SHARED int ip_weight_at(const ip_weigher *weigher, int offset) {
    int tap = weigher->direction > 0 ? offset : weigher->span.count - 1 - offset;
    if (weigher->filter == IP_LANCZOS)
        return weigher->listed[tap];
    return ip_whole_weight(ip_response(weigher->filter, ip_tap_place(weigher->footprint, tap)), weigher->total);
}

// Vectors of weights are stored whole, so a Lanczos pass needs room for this many beyond its last.
enum { IP_LANCZOS_SLACK = 8 };

static inline size_t ip_lanczos_workspace_size(const ip_resize_pass *pass) {
    return ((size_t)pass->most_taps + IP_LANCZOS_SLACK) * sizeof(double) + (size_t)pass->axis.count * sizeof(bool);
}

// Writes the weights that follow the pass.
typedef void ip_lanczos_lister(ip_resize_pass *pass, void *workspace);
IP_DECLARE_VARIANTS(ip_lanczos_lister, ip_list_lanczos);

IP_END_C
