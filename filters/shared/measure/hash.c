#include "shared/measure/hash.h"

#include "gray/gray.h"
#include "resize/resize.h"
#include "shared/channels/drop_alpha.h"

#include <inttypes.h>

bool ip_add_small_gray(ip_planner *side, int width, int height, ip_error *error) {
    ip_shape gray = ip_planner_shape(side);
    gray.channels -= 2;
    if ((gray.channels > 0 && !ip_add_step(side, &ip_gray_operation, gray, 0, error)) ||
        !ip_add_drop_alpha(side, error))
        return false;
    ip_resize_axis x = {gray.width, width, 0, width}, y = {gray.height, height, 0, height};
    return (x.source == x.target && y.source == y.target) ||
           ip_add_resize_passes(side, IP_LANCZOS, IP_PILLOW_12, x, y, error);
}

void ip_hash_write_json(ip_measurement measurement, ip_text *json) {
    if (measurement.words[IP_HASH_IMAGES] == 1)
        ip_text_format(json, "\"%016" PRIx64 "\"", ip_hash_of(measurement));
    else
        ip_text_add(json, "null");
}

void ip_hash_show(ip_measurement measurement, int columns, ip_text *text) {
    (void)columns;
    if (measurement.words[IP_HASH_IMAGES] == 1)
        ip_text_format(text, "  %016" PRIx64 "\n", ip_hash_of(measurement));
    else
        ip_text_add(text, "  each has its own, which --report FILE writes\n");
}
