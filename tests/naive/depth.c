#include "support/naive.h"

// The naive stages see only 8-bit images.
ip_image naive_depth(const ip_image *source, const naive_context *context) {
    (void)context;
    return *source;
}
