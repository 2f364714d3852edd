#include "resize/resize.h"

enum { SIZE, FIT, SHORT, FILL, FILTER };

static const char *const filter_names[] = {
    [IP_LANCZOS] = "lanczos", [IP_BICUBIC] = "bicubic", [IP_BILINEAR] = "bilinear",
    [IP_BOX] = "box",         [IP_NEAREST] = "nearest", NULL};

static bool prepare(ip_stage_use *use, ip_arena *arena, ip_error *error) {
    (void)arena;
    const ip_value *values = use->values;
    if (values[SIZE].given + values[FIT].given + values[SHORT].given + values[FILL].given != 1)
        return ip_fail(error, IP_ERROR_USAGE, "resize needs exactly one of WxH, fit=, short= and fill=");
    int side = values[SIZE].width;
    if (values[SIZE].count == 1)
        return ip_fail(error, IP_ERROR_USAGE,
                       "one number could mean several things; resize:fit=%d keeps the proportions, and resize:%dx%d "
                       "makes a square",
                       side, side, side);
    return true;
}

typedef struct size {
    int64_t width, height;
} size;

// The side that keeps the proportions when the other goes from `from` to `to`. `bias` says how it is rounded.
static int64_t in_proportion(int64_t side, int64_t from, int64_t to, int64_t bias) {
    int64_t result = (side * to + bias) / from;
    return result > 0 ? result : 1;
}

static bool is_wider(size a, size b) {
    return a.width * b.height > b.width * a.height;
}

static size fitted(size source, size box) {
    if (source.width <= box.width && source.height <= box.height)
        return source;
    if (is_wider(source, box))
        return (size){box.width, in_proportion(source.height, source.width, box.width, source.width / 2)};
    return (size){in_proportion(source.width, source.height, box.height, source.height / 2), box.height};
}

static size covering(size source, size box, bool round_up) {
    if (is_wider(source, box))
        return (size){in_proportion(source.width, source.height, box.height, round_up ? source.height - 1 : 0),
                      box.height};
    return (size){box.width, in_proportion(source.height, source.width, box.width, round_up ? source.width - 1 : 0)};
}

static size size_of(const ip_value *value) {
    return (size){value->width, value->height};
}

static size scaled_size(const ip_value *values, size source) {
    if (values[FIT].given)
        return fitted(source, size_of(&values[FIT]));
    if (values[SHORT].given)
        return covering(source, (size){values[SHORT].integer, values[SHORT].integer}, false);
    return values[FILL].given ? covering(source, size_of(&values[FILL]), true) : size_of(&values[SIZE]);
}

// As in `crop`, an offset of half a pixel rounds to even.
static ip_resize_axis centred(int source, int64_t target, int64_t kept) {
    int spare = (int)(target - kept);
    return (ip_resize_axis){source, (int)target, spare / 2 + (spare % 4 == 3), (int)kept};
}

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    size scaled = scaled_size(use->values, (size){source.width, source.height});
    size kept = use->values[FILL].given ? size_of(&use->values[FILL]) : scaled;
    // What `fill` crops away is never made, so only its sides must be within the limits.
    if (!ip_planner_check_size(planner, kept.width, kept.height, error) ||
        !ip_check_size(scaled.width, scaled.height, UINT64_MAX, error))
        return false;
    ip_resize_axis x = centred(source.width, scaled.width, kept.width);
    ip_resize_axis y = centred(source.height, scaled.height, kept.height);
    ip_planner_move(planner,
                    (ip_geometry){(double)x.target / x.source, 0, -x.first, 0, (double)y.target / y.source, -y.first});
    ip_filter filter = (ip_filter)use->values[FILTER].word;
    if (x.source == x.target && y.source == y.target)
        return (x.count == x.source && y.count == y.source) || ip_add_nearest(planner, x, y, error);
    return filter == IP_NEAREST ? ip_add_nearest(planner, x, y, error)
                                : ip_add_resize_passes(planner, filter, x, y, error);
}

const ip_stage ip_stage_resize = {
    .name = "resize",
    .summary = "Scale to a size, into a box, or to cover one",
    .description = "Give one of WxH, fit=, short= and fill=. Shrinking is antialiased. The width is filtered first "
                   "and rounded to 8 bits, then the height; the other way round when the image is over 100 times as "
                   "tall as wide and its height shrinks. Each pass weights colours by their alpha.",
    .pattern = "gather",
    .equal_to = "Pillow resize",
    .parameters =
        {
            [SIZE] = {"size", "exactly this WxH", IP_SIZE, 1, IP_MAX_SIDE},
            [FIT] = {"fit", "shrink into this box, keeping the proportions; never enlarges", IP_SIZE, 1, IP_MAX_SIDE},
            [SHORT] = {"short", "the shorter side; the longer one is rounded down", IP_INTEGER, 1, IP_MAX_SIDE},
            [FILL] = {"fill", "cover this box, then crop its centre", IP_SIZE, 1, IP_MAX_SIDE},
            [FILTER] = {"filter", "how pixels are weighted", IP_WORD, .words = filter_names, .fallback = "lanczos"},
        },
    .examples = {"resize:fit=100", "resize:short=64,filter=bilinear", "resize:fill=96x40,filter=bicubic",
                 "resize:150x7,filter=box", "resize:45x130,filter=nearest"},
    .prepare = prepare,
    .plan = plan,
};
