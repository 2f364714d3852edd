#include "support/naive.h"

// Only sizes: the executors judge measurements after the steps, and those change no pixel.
ip_image naive_require(const ip_image *source, const naive_context *context) {
    const ip_value *values = context->use->values;
    double width = source->shape.width, height = source->shape.height;
    bool small = values[0].given && (width < values[0].integer || height < values[0].integer);
    bool narrow = values[1].given && (width / height > values[1].number || height / width > values[1].number);
    return small || narrow ? (ip_image){0} : *source;
}
