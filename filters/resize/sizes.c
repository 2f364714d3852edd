#include "resize/sizes.h"

#include "pipeline/value.h"

#include <math.h>
#include <string.h>

typedef ip_wide_size size;

static size size_of(const ip_value *value) {
    return (size){value->width, value->height};
}

// -1 unless exactly one is given.
static int rule_of(const ip_value *values) {
    int rule = -1;
    for (int i = IP_RESIZE_SIZE; i <= IP_RESIZE_BUCKETS; i++) {
        if (i == IP_RESIZE_FILTER || !values[i].given)
            continue;
        if (rule >= 0)
            return -1;
        rule = i;
    }
    return rule;
}

static bool read_buckets(ip_stage_use *use, ip_arena *arena, ip_error *error) {
    static const ip_parameter bucket = {"each bucket", .type = IP_SIZE, .minimum = 1, .maximum = IP_MAX_SIDE};
    const char *text = use->values[IP_RESIZE_BUCKETS].text;
    size_t length = strlen(text), count = 0;
    char *rest = ip_arena_copy(arena, text, length + 1);
    size *buckets = ip_arena_take(arena, (length / 2 + 1) * sizeof *buckets);
    if (!rest || !buckets)
        return ip_fail_memory(error);
    while (rest) {
        ip_value value;
        if (!ip_parse_value(&bucket, strsep(&rest, "/"), arena, &value, error))
            return false;
        buckets[count++] = size_of(&value);
    }
    use->asset = (ip_bytes){(const uint8_t *)buckets, count * sizeof *buckets};
    return true;
}

bool ip_prepare_resize_rule(ip_stage_use *use, ip_arena *arena, ip_error *error) {
    const ip_value *values = use->values;
    int rule = rule_of(values), side = values[IP_RESIZE_SIZE].width;
    if (rule < 0)
        return ip_fail(error, IP_ERROR_USAGE,
                       "resize needs exactly one of WxH, fit=, short=, fill=, width=, height=, long=, scale=, area= "
                       "and buckets=");
    if (values[IP_RESIZE_SIZE].count == 1)
        return ip_fail(error, IP_ERROR_USAGE,
                       "one number could mean several things; resize:fit=%d keeps the proportions, and resize:%dx%d "
                       "makes a square",
                       side, side, side);
    if (values[IP_RESIZE_MAX].given && rule != IP_RESIZE_SHORT)
        return ip_fail(error, IP_ERROR_USAGE, "max= goes with short=, as in resize:short=800,max=1333");
    if (values[IP_RESIZE_LIKE].given && !values[IP_RESIZE_MAX].given)
        return ip_fail(error, IP_ERROR_USAGE, "like= goes with max=, as in resize:short=800,max=1333,like=detr");
    if (values[IP_RESIZE_MULTIPLE].given && rule != IP_RESIZE_AREA)
        return ip_fail(error, IP_ERROR_USAGE, "multiple= goes with area=, as in resize:area=3136/1003520,multiple=28");
    if (rule == IP_RESIZE_AREA && values[rule].numbers[0] > values[rule].numbers[1])
        return ip_fail(error, IP_ERROR_USAGE, "area= takes the fewest pixels first, and then the most");
    return rule != IP_RESIZE_BUCKETS || read_buckets(use, arena, error);
}

static int64_t at_least(int64_t side, int64_t least) {
    return side > least ? side : least;
}

// The side that keeps the proportions when the other goes from `from` to `to`. `bias` says how it is rounded.
static int64_t in_proportion(int64_t side, int64_t from, int64_t to, int64_t bias) {
    return at_least((side * to + bias) / from, 1);
}

static bool is_wider(size a, size b) {
    return a.width * b.height > b.width * a.height;
}

static size touching(size source, size box) {
    if (is_wider(source, box))
        return (size){box.width, in_proportion(source.height, source.width, box.width, source.width / 2)};
    return (size){in_proportion(source.width, source.height, box.height, source.height / 2), box.height};
}

static size fitted(size source, size box) {
    return source.width <= box.width && source.height <= box.height ? source : touching(source, box);
}

static size covering(size source, size box, bool round_up) {
    if (is_wider(source, box))
        return (size){in_proportion(source.width, source.height, box.height, round_up ? source.height - 1 : 0),
                      box.height};
    return (size){box.width, in_proportion(source.height, source.width, box.width, round_up ? source.width - 1 : 0)};
}

// The limit goes by the long side as it was rounded, as in torchvision.
static size by_short_side(size source, int64_t side, const ip_value *limit) {
    size scaled = covering(source, (size){side, side}, false);
    int64_t longest = at_least(scaled.width, scaled.height);
    if (!limit->given || longest <= limit->integer)
        return scaled;
    side = in_proportion(side, longest, limit->integer, 0);
    return longest == scaled.width ? (size){limit->integer, side} : (size){side, limit->integer};
}

// The limit gives a short side with a fraction. That rounds to even, and the long side follows from the fraction. The
// order of the operations is Hugging Face's, since it decides whether the long side reaches the limit or stays one
// below.
static size as_detr(size source, double side, double limit) {
    double shorter = fmin((double)source.width, (double)source.height);
    double longer = fmax((double)source.width, (double)source.height);
    if (longer / shorter * side > limit)
        side = limit * shorter / longer;
    if (rint(side) == shorter)
        return source;
    size upright = {at_least(llrint(side), 1), at_least((int64_t)(side * longer / shorter), 1)};
    return source.width < source.height ? upright : (size){upright.height, upright.width};
}

static int64_t times(int64_t side, double factor) {
    return at_least(llround((double)side * factor), 1);
}

// The order of the operations is Qwen2-VL's, since it decides where a quotient is whole.
static size within_area(size source, const double *range, double multiple) {
    double width = (double)source.width, height = (double)source.height;
    double across = rint(width / multiple), down = rint(height / multiple);
    double area = across * multiple * (down * multiple);
    if (area > range[1]) {
        double shrinking = sqrt(width * height / range[1]);
        across = fmax(floor(width / shrinking / multiple), 1);
        down = fmax(floor(height / shrinking / multiple), 1);
    } else if (area < range[0]) {
        double growing = sqrt(range[0] / (width * height));
        across = ceil(width * growing / multiple);
        down = ceil(height * growing / multiple);
    }
    return (size){(int64_t)(across * multiple), (int64_t)(down * multiple)};
}

// The larger of two aspects over the smaller. Such quotients are in the order of the logarithms' distances, and exact.
typedef struct quotient {
    int64_t over, under;
} quotient;

static quotient mismatch(size a, size b) {
    int64_t one = a.width * b.height, other = b.width * a.height;
    return one > other ? (quotient){one, other} : (quotient){other, one};
}

static size nearest_bucket(size source, ip_bytes asset) {
    const size *buckets = (const size *)asset.data;
    size best = buckets[0];
    for (size_t i = 1; i < asset.size / sizeof *buckets; i++) {
        quotient least = mismatch(source, best), tried = mismatch(source, buckets[i]);
        if ((__int128_t)tried.over * least.under < (__int128_t)least.over * tried.under)
            best = buckets[i];
    }
    return best;
}

static size scaled_by(int rule, const ip_value *values, size source) {
    const ip_value *value = &values[rule];
    switch (rule) {
    case IP_RESIZE_FIT:
        return fitted(source, size_of(value));
    case IP_RESIZE_SHORT:
        if (values[IP_RESIZE_LIKE].given && values[IP_RESIZE_LIKE].word == IP_RESIZE_LIKE_DETR)
            return as_detr(source, value->integer, values[IP_RESIZE_MAX].integer);
        return by_short_side(source, value->integer, &values[IP_RESIZE_MAX]);
    case IP_RESIZE_WIDTH:
        return fitted(source, (size){value->integer, source.height});
    case IP_RESIZE_HEIGHT:
        return fitted(source, (size){source.width, value->integer});
    case IP_RESIZE_LONG:
        return touching(source, (size){value->integer, value->integer});
    case IP_RESIZE_SCALE:
        return (size){times(source.width, value->number), times(source.height, value->number)};
    case IP_RESIZE_AREA:
        return within_area(source, value->numbers, ip_max(values[IP_RESIZE_MULTIPLE].integer, 1));
    default:
        return size_of(value);
    }
}

ip_resize_sizes ip_apply_resize_rule(const ip_stage_use *use, size source) {
    int rule = rule_of(use->values);
    if (rule == IP_RESIZE_FILL || rule == IP_RESIZE_BUCKETS) {
        size box = rule == IP_RESIZE_FILL ? size_of(&use->values[rule]) : nearest_bucket(source, use->asset);
        return (ip_resize_sizes){covering(source, box, true), box};
    }
    size scaled = scaled_by(rule, use->values, source);
    return (ip_resize_sizes){scaled, scaled};
}
