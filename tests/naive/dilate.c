#include "support/naive_window.h"

ip_image naive_dilate(const ip_image *source, const naive_context *context) {
    return naive_extremum(source, -1, context);
}
