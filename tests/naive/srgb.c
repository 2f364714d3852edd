#include "support/naive.h"

// Bare pixels have no profile to convert from.
ip_image naive_srgb(const ip_image *source, const naive_context *context) {
    (void)context;
    return *source;
}
