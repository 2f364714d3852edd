#include "api/image.h"

#include <string.h>

_Static_assert(IMGPIPE_PADDING >= IP_ROW_ALIGNMENT + IP_READ_SLACK, "the header promises enough padding");
_Static_assert((int)IMGPIPE_U8 == IP_U8 && (int)IMGPIPE_F16 == IP_F16 && (int)IMGPIPE_F32 == IP_F32 &&
                   (int)IMGPIPE_U16 == IP_U16,
               "same numbers");

bool ip_api_read_shape(const imgpipe_image *given, ip_shape *shape, ip_error *error) {
    if (!given)
        return ip_fail(error, IP_ERROR_USAGE, "the image must not be NULL");
    if (given->channels < 1 || given->channels > IP_MAX_CHANNELS)
        return ip_fail(error, IP_ERROR_USAGE, "an image has 1 to 4 channels, not %d", given->channels);
    if ((unsigned)given->sample > IMGPIPE_U16)
        return ip_fail(error, IP_ERROR_USAGE, "%d is no imgpipe_sample", (int)given->sample);
    *shape = (ip_shape){given->width, given->height, given->channels, (ip_sample)given->sample,
                        given->planar ? IP_PLANAR : IP_INTERLEAVED};
    return ip_check_size(given->width, given->height, UINT64_MAX, error);
}

size_t imgpipe_image_bytes(const imgpipe_image *image) {
    ip_shape shape;
    ip_error error;
    if (!ip_api_read_shape(image, &shape, &error))
        return 0;
    return (image->stride ? image->stride : (size_t)ip_row_bytes(shape)) * (size_t)ip_row_count(shape);
}

bool ip_api_view(const imgpipe_image *given, ip_image *view, ip_error *error) {
    ip_shape shape;
    if (!ip_api_read_shape(given, &shape, error))
        return false;
    size_t row_bytes = (size_t)ip_row_bytes(shape);
    *view = (ip_image){given->pixels, given->stride ? given->stride : row_bytes, shape, 0};
    if (!view->pixels)
        return ip_fail(error, IP_ERROR_USAGE, "the image's pixels must not be NULL");
    if (view->stride < row_bytes || view->stride > PTRDIFF_MAX / (size_t)ip_row_count(shape))
        return ip_fail(error, IP_ERROR_USAGE, "a stride of %zu does not suit rows of %zu bytes", view->stride,
                       row_bytes);
    return true;
}

bool ip_api_is_usable_as_is(const imgpipe_image *given, const ip_image *view) {
    return given->padded && ((uintptr_t)view->pixels | view->stride) % IP_ROW_ALIGNMENT == 0;
}

bool ip_api_borrow(imgpipe_context *context, const imgpipe_image *given, ip_image *image) {
    ip_image view;
    if (!ip_api_view(given, &view, &context->error))
        return false;
    *image = view;
    if (ip_api_is_usable_as_is(given, &view))
        return true;
    if (!ip_image_allocate(image, view.shape, &context->arena, &context->error))
        return false;
    ip_image_copy(&view, image);
    return true;
}

imgpipe_image ip_api_describe(const ip_image *image) {
    return (imgpipe_image){.pixels = image->pixels,
                           .stride = image->stride,
                           .width = image->shape.width,
                           .height = image->shape.height,
                           .channels = image->shape.channels,
                           .sample = (imgpipe_sample)image->shape.sample,
                           .planar = image->shape.layout == IP_PLANAR};
}

imgpipe_image ip_api_describe_shape(ip_shape shape) {
    return ip_api_describe(&(ip_image){.stride = (size_t)ip_row_bytes(shape), .shape = shape});
}

bool ip_api_check_source(ip_shape shape, ip_error *error) {
    return ((shape.sample == IP_U8 || shape.sample == IP_U16) && shape.layout == IP_INTERLEAVED) ||
           ip_fail(error, IP_ERROR_USAGE, "a source must have 8-bit or 16-bit samples, and not be planar");
}

void ip_api_join(const ip_encoded *parts, uint8_t *target) {
    const ip_bytes in_order[] = {parts->head, parts->body, parts->tail};
    for (size_t i = 0; i < IP_COUNT_OF(in_order); i++)
        if (in_order[i].size)
            target = mempcpy(target, in_order[i].data, in_order[i].size);
}
