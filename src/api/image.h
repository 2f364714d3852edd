// Between the caller's images, which may have any address and stride, and those of core/image.h.
#pragma once

#include "api/context.h"

// Checks the members that describe the shape.
bool ip_api_read_shape(const imgpipe_image *given, ip_shape *shape, ip_error *error);

// Checks the memory too. The view need not meet the rules of core/image.h.
bool ip_api_view(const imgpipe_image *given, ip_image *view, ip_error *error);

// Whether the view meets them, and can be read where it lies.
bool ip_api_is_usable_as_is(const imgpipe_image *given, const ip_image *view);

// The view itself where that is usable, or else a copy in the context's arena.
bool ip_api_borrow(imgpipe_context *context, const imgpipe_image *given, ip_image *image);

imgpipe_image ip_api_describe(const ip_image *image);
imgpipe_image ip_api_describe_shape(ip_shape shape); // with rows that touch, and no pixels

// What pipelines take from the caller's memory.
bool ip_api_check_source(ip_shape shape, ip_error *error);

// The parts of a file, one behind the other.
void ip_api_join(const ip_encoded *parts, uint8_t *target);
