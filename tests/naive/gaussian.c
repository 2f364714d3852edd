#include "support/naive_window.h"

ip_image naive_gaussian(const ip_image *source, const naive_context *context) {
    return naive_gaussian_of(source, context->use->values[0].number, context);
}
