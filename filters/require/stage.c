#include "shared/measure/moments.h"

#include <math.h>

enum { SHORT, ASPECT, FOCUS, STD };

// The value has two decimals, rounded away from the limit so that it never seems to meet it.
static bool drop(const char *what, double value, double limit, ip_error *error) {
    ip_text reason = {0};
    ip_text_format(&reason, "%s ", what);
    ip_text_add_double(&reason, (value < limit ? floor(100 * value) : ceil(100 * value)) / 100);
    ip_text_add(&reason, value < limit ? " is below " : " is above ");
    ip_text_add_double(&reason, limit);
    ip_set_error(error, IP_ERROR_DROPPED, "%s", reason.failed ? what : reason.data);
    ip_text_free(&reason);
    return false;
}

static bool is_sharp(ip_measurement laplacian, double limit, ip_error *error) {
    double focus = ip_variance_of(laplacian);
    return focus >= limit || drop("focus", focus, limit, error);
}

static bool is_varied(ip_measurement gray, double limit, ip_error *error) {
    double deviation = sqrt(ip_variance_of(gray));
    return deviation >= limit || drop("std", deviation, limit, error);
}

static bool check_size(const ip_value *values, ip_shape source, ip_error *error) {
    int shorter = ip_min(source.width, source.height);
    double aspect = (double)ip_max(source.width, source.height) / shorter;
    if (shorter < values[SHORT].integer)
        return drop("short side", shorter, values[SHORT].integer, error);
    return !values[ASPECT].given || aspect <= values[ASPECT].number ||
           drop("aspect", aspect, values[ASPECT].number, error);
}

static bool prepare(ip_stage_use *use, ip_arena *arena, ip_error *error) {
    (void)arena;
    const ip_value *values = use->values;
    return values[SHORT].given || values[ASPECT].given || values[FOCUS].given || values[STD].given ||
           ip_fail(error, IP_ERROR_USAGE, "require needs a condition, as in %s", use->stage->examples[0]);
}

// The size comes last, so that the parser's small trial image counts the measurements.
static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    double focus = use->values[FOCUS].number, deviation = use->values[STD].number;
    if (focus > 0 && !(ip_add_laplacian_moments(planner, error) && ip_planner_require(planner, is_sharp, focus, error)))
        return false;
    if (deviation > 0 &&
        !(ip_add_gray_moments(planner, error) && ip_planner_require(planner, is_varied, deviation, error)))
        return false;
    return check_size(use->values, source, error);
}

const ip_stage ip_stage_require = {
    .name = "require",
    .summary = "Drop images that are too small, too long, blurred or flat",
    .description = "The conditions are about the image at this point of the pipeline. One that misses any gets no "
                   "output and the status dropped, which is no failure; the others pass through, and their rows gain "
                   "nothing. Up to a trim, sizes follow from the file's header, so an image that misses short or "
                   "aspect there is never decoded, and the first such condition is its reason even if it would have "
                   "missed an earlier focus or std. Otherwise the reason is the first focus or std that it misses.",
    .pattern = "reduce",
    .parameters =
        {
            [SHORT] = {"short", "the least length of the shorter side", IP_INTEGER, 1, IP_MAX_SIDE, .named_only = true},
            [ASPECT] = {"aspect", "the greatest ratio of the longer side to the shorter", IP_NUMBER, 1, IP_MAX_SIDE},
            [FOCUS] = {"focus", "the least value of the stage focus", IP_NUMBER, 0, 2000000},
            [STD] = {"std", "the least standard deviation of the image's gray", IP_NUMBER, 0, 128},
        },
    .examples = {"require:short=32,aspect=3", "require:focus=20,std=5"},
    .keeps_colors = true,
    .may_drop = true,
    .prepare = prepare,
    .plan = plan,
};
