#include "affine/warp.h"
#include "shared/index_map.h"

#include <math.h>

enum { ANGLE, FILTER, COLOR, EXPAND };

static const char *const answers[] = {"yes", "no", NULL};

// As Python's round does it: the product's rounding error decides what only looks like a tie.
static double to_15_decimals(double value) {
    double scaled = value * 1e15, lost = fma(value, 1e15, -scaled);
    bool looks_tied = fabs(scaled - rint(scaled)) == 0.5 && lost != 0;
    return (looks_tied ? scaled + copysign(0.5, lost) : rint(scaled)) / 1e15;
}

static ip_point point_at(ip_geometry map, double x, double y) {
    return (ip_point){map.a * x + map.b * y + map.c, map.d * x + map.e * y + map.f};
}

static ip_geometry about_the_centre(double degrees_anticlockwise, ip_shape source) {
    double angle = -(degrees_anticlockwise * (M_PI / 180));
    double cosine = to_15_decimals(cos(angle)), sine = to_15_decimals(sin(angle));
    ip_geometry map = {cosine, sine, 0, -sine, cosine, 0};
    ip_point corner = point_at(map, -source.width / 2.0, -source.height / 2.0);
    map.c = corner.x + source.width / 2.0;
    map.f = corner.y + source.height / 2.0;
    return map;
}

static ip_geometry expanded(ip_geometry map, ip_shape *canvas) {
    ip_point low = {INFINITY, INFINITY}, high = {-INFINITY, -INFINITY};
    for (int i = 0; i < 4; i++) {
        ip_point corner = point_at(map, i & 1 ? canvas->width : 0, i & 2 ? canvas->height : 0);
        low = (ip_point){fmin(low.x, corner.x), fmin(low.y, corner.y)};
        high = (ip_point){fmax(high.x, corner.x), fmax(high.y, corner.y)};
    }
    int width = (int)(ceil(high.x) - floor(low.x)), height = (int)(ceil(high.y) - floor(low.y));
    ip_point origin = point_at(map, (canvas->width - width) / 2.0, (canvas->height - height) / 2.0);
    map.c = origin.x;
    map.f = origin.y;
    canvas->width = width;
    canvas->height = height;
    return map;
}

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    const ip_value *values = use->values;
    double anticlockwise = fmod(-values[ANGLE].number, 360);
    anticlockwise += anticlockwise < 0 ? 360 : 0;
    bool expands = values[EXPAND].word == 0;
    if (anticlockwise == 0)
        return true;
    if (anticlockwise == 180)
        return ip_add_turn(planner, IP_TURN_180, error);
    if ((anticlockwise == 90 || anticlockwise == 270) && (expands || source.width == source.height))
        return ip_add_turn(planner, anticlockwise == 90 ? IP_TURN_270 : IP_TURN_90, error);

    ip_shape canvas = source;
    ip_geometry map = about_the_centre(anticlockwise, source);
    if (expands)
        map = expanded(map, &canvas);
    return ip_add_warp(planner, map, canvas.width, canvas.height, (ip_warp_filter)values[FILTER].word,
                       values[COLOR].color, error);
}

const ip_stage ip_stage_rotate = {
    .name = "rotate",
    .summary = "Turn clockwise by any angle",
    .description =
        "The image turns about its centre. Quarter turns resample no pixel, unless expand=no cuts them. Other "
        "angles are resampled as in affine. The EXIF orientation was already applied on reading.",
    .pattern = "gather, shared-memory tiles",
    .equal_to = "Pillow rotate(-angle)",
    .parameters =
        {
            [ANGLE] = {"angle", "degrees clockwise", IP_NUMBER, -3600, 3600, .required = true},
            [FILTER] = {"filter", "how pixels are weighted", IP_WORD, .words = ip_warp_filter_names,
                        .fallback = "bicubic"},
            [COLOR] = {"color", "the colour of the corners", IP_COLOR, .fallback = "transparent"},
            [EXPAND] = {"expand", "whether the canvas grows to hold all of the image", IP_WORD, .words = answers,
                        .fallback = "yes"},
        },
    .examples = {"rotate:90", "rotate:180", "rotate:270", "rotate:12.5,color=white",
                 "rotate:-100,filter=nearest,expand=no", "rotate:90,filter=bilinear,expand=no"},
    .keeps_colors = true,
    .takes_16_bits = true,
    .plan = plan,
};
