#include "core/describe.h"

void ip_describe_shape(ip_shape shape, ip_text *text) {
    static const char *const channels[] = {"gray", "gray+alpha", "RGB", "RGBA"};
    static const char *const samples[] = {"", " f16", " f32", ", 16 bits"};
    ip_text_format(text, "%dx%d %s%s%s", shape.width, shape.height, channels[shape.channels - 1], samples[shape.sample],
                   shape.layout == IP_PLANAR ? " planar" : "");
}
