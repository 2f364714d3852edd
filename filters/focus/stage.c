#include "shared/measure/moments.h"

#include <math.h>

static void write_json(ip_measurement measurement, ip_text *json) {
    ip_text_add_double(json, ip_variance_of(measurement));
}

static void show(ip_measurement measurement, int columns, ip_text *text) {
    (void)columns;
    ip_text_add(text, "  ");
    ip_text_add_double(text, round(100 * ip_variance_of(measurement)) / 100);
    ip_text_add(text, " over all pixels\n");
}

static const ip_reporter reporter = {
    .operation = &ip_laplacian_moments_operation,
    .write_json = write_json,
    .show = show,
};

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)use;
    (void)source;
    return ip_add_laplacian_moments(planner, error);
}

const ip_stage ip_stage_focus = {
    .name = "focus",
    .summary = "Report how sharp the image is",
    .description = "The report gets the variance of the Laplacian of the image's gray, which is low for a blurred "
                   "picture. The Laplacian is the sum of a pixel's four neighbours less four times itself. Borders "
                   "reflect, and alpha plays no part. It depends on the scale, so compare images after a resize. The "
                   "image passes through.",
    .pattern = "stencil, reduce",
    .equal_to = "cv2.Laplacian(gray, cv2.CV_64F).var()",
    .examples = {"focus"},
    .reporter = &reporter,
    .plan = plan,
};
