#include "support/naive_hash.h"

#include "pipeline/pipeline.h"
#include "support/naive_color.h"

#include <stdio.h>

ip_image naive_small_gray(const ip_image *source, int width, int height, const naive_context *context) {
    ip_image grays = naive_for("gray")(source, context), opaque = naive_with_channels(&grays, 1, context);
    char text[32];
    snprintf(text, sizeof text, "resize:%dx%d", width, height);
    ip_error error;
    ip_pipeline *pipeline = ip_pipeline_parse(text, &error);
    ip_image small = naive_for("resize")(&opaque, &(naive_context){.use = pipeline->uses, .arena = context->arena});
    ip_pipeline_free(pipeline);
    return small;
}

void naive_add_hash_bit(bool set, const naive_context *context) {
    context->measurement[0] = 1;
    context->measurement[1] = 2 * context->measurement[1] + set;
}
