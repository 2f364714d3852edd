#include "resize/resize_16.h"
#include "resize/sizes.h"

static const char *const filter_names[] = {
    [IP_LANCZOS] = "lanczos", [IP_BICUBIC] = "bicubic", [IP_BILINEAR] = "bilinear",
    [IP_BOX] = "box",         [IP_NEAREST] = "nearest", NULL};

static const char *const order_names[] = {[IP_PILLOW_12] = "pillow12", [IP_PILLOW_13] = "pillow13", NULL};
static const char *const like_names[] = {"torchvision", "detr", NULL};

// As in `crop`, an offset of half a pixel rounds to even.
static ip_resize_axis centred(int source, int64_t target, int64_t kept) {
    int spare = (int)(target - kept);
    return (ip_resize_axis){source, (int)target, spare / 2 + (spare % 4 == 3), (int)kept};
}

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    ip_resize_sizes sizes = ip_apply_resize_rule(use, (ip_wide_size){source.width, source.height});
    // What is cropped away is never made, so only its sides must be within the limits.
    if (!ip_planner_check_size(planner, sizes.kept.width, sizes.kept.height, error) ||
        !ip_check_size(sizes.scaled.width, sizes.scaled.height, UINT64_MAX, error))
        return false;
    ip_resize_axis x = centred(source.width, sizes.scaled.width, sizes.kept.width);
    ip_resize_axis y = centred(source.height, sizes.scaled.height, sizes.kept.height);
    ip_planner_move(planner,
                    (ip_geometry){(double)x.target / x.source, 0, -x.first, 0, (double)y.target / y.source, -y.first});
    ip_filter filter = (ip_filter)use->values[IP_RESIZE_FILTER].word;
    if (x.source == x.target && y.source == y.target)
        return (x.count == x.source && y.count == y.source) || ip_add_nearest(planner, x, y, error);
    if (filter == IP_NEAREST)
        return ip_add_nearest(planner, x, y, error);
    if (source.sample == IP_U16)
        return ip_add_resize_16(planner, filter, x, y, error);
    return ip_add_resize_passes(planner, filter, (ip_pass_order)use->values[IP_RESIZE_ORDER].word, x, y, error);
}

const ip_stage ip_stage_resize = {
    .name = "resize",
    .summary = "Scale to a size, into a box, or to cover one",
    .description = "Give exactly one rule for the size. A side that follows from the proportions rounds to nearest "
                   "unless its rule says otherwise, and is at least 1. Shrinking is antialiased. The width is filtered "
                   "first and rounded to 8 bits, then the height. Pillow 12 goes the other way round when the image is "
                   "over 100 times as tall as wide and its height shrinks; Pillow 13 does when the height shrinks by "
                   "more pixels than twice the width's loss. Each pass weights colours by their alpha.",
    .pattern = "gather",
    .equal_to = "Pillow 12 resize, or Pillow 13 with order=pillow13",
    .parameters =
        {
            [IP_RESIZE_SIZE] = {"size", "exactly this WxH", IP_SIZE, 1, IP_MAX_SIDE},
            [IP_RESIZE_FIT] = {"fit", "shrink into this box, keeping the proportions; never enlarges", IP_SIZE, 1,
                               IP_MAX_SIDE},
            [IP_RESIZE_SHORT] = {"short", "the shorter side; the longer one is rounded down", IP_INTEGER, 1,
                                 IP_MAX_SIDE},
            [IP_RESIZE_FILL] = {"fill", "cover this box, then crop its centre", IP_SIZE, 1, IP_MAX_SIDE},
            [IP_RESIZE_FILTER] = {"filter", "how pixels are weighted", IP_WORD, .words = filter_names,
                                  .fallback = "lanczos"},
            [IP_RESIZE_WIDTH] = {"width", "shrink to this width; never enlarges", IP_INTEGER, 1, IP_MAX_SIDE},
            [IP_RESIZE_HEIGHT] = {"height", "shrink to this height; never enlarges", IP_INTEGER, 1, IP_MAX_SIDE},
            [IP_RESIZE_LONG] = {"long", "the longer side", IP_INTEGER, 1, IP_MAX_SIDE},
            [IP_RESIZE_SCALE] = {"scale", "a factor on both sides", IP_NUMBER, 0.0001, 10000},
            [IP_RESIZE_AREA] = {"area", "MIN/MAX pixels, as Qwen2-VL's smart_resize brings an image into that range",
                                IP_INTEGERS, 1, INT32_MAX, 2, 2},
            [IP_RESIZE_BUCKETS] =
                {"buckets", "WxH/WxH/...: fill the box whose logarithmic aspect is nearest; the first wins a tie",
                 IP_TEXT},
            [IP_RESIZE_MAX] = {"max", "with short: a limit on the longer side, as in torchvision's Resize", IP_INTEGER,
                               1, IP_MAX_SIDE},
            [IP_RESIZE_MULTIPLE] = {"multiple", "with area: both sides are multiples of this", IP_INTEGER, 1,
                                    IP_MAX_SIDE},
            [IP_RESIZE_ORDER] = {"order", "whose order of the two passes", IP_WORD, .words = order_names,
                                 .fallback = "pillow12"},
            [IP_RESIZE_LIKE] = {"like", "with max: whose rounding; detr is that of Hugging Face's processors", IP_WORD,
                                .words = like_names},
        },
    .examples = {"resize:fit=100", "resize:short=64,filter=bilinear", "resize:fill=96x40,filter=bicubic",
                 "resize:150x7,filter=box", "resize:45x130,filter=nearest", "resize:width=30",
                 "resize:short=40,max=60,order=pillow13", "resize:area=784/12544,multiple=28,filter=bicubic",
                 "resize:buckets=64x64/80x48/48x80,order=pillow13", "resize:short=40,max=50,like=detr"},
    .takes_16_bits = true,
    .prepare = ip_prepare_resize_rule,
    .plan = plan,
    .keeps_colors = true,
};
