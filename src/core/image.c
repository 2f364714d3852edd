#include "core/image.h"

#include <inttypes.h>
#include <string.h>

bool ip_image_allocate(ip_image *image, ip_shape shape, ip_arena *arena, ip_error *error) {
    *image = ip_image_at(ip_arena_take(arena, ip_image_bytes(shape)), shape);
    return image->pixels || ip_fail_memory(error);
}

void ip_image_copy(const ip_image *from, const ip_image *to) {
    for (int y = 0; y < ip_row_count(from->shape); y++)
        memcpy(ip_row(to, y), ip_row(from, y), (size_t)ip_row_bytes(from->shape));
}

bool ip_check_size(int64_t width, int64_t height, uint64_t max_pixels, ip_error *error) {
    if (width < 1 || height < 1)
        return ip_fail(error, IP_ERROR_INPUT, "an image of %" PRId64 "x%" PRId64 " has no pixels", width, height);
    if (width > IP_MAX_SIDE || height > IP_MAX_SIDE)
        return ip_fail(error, IP_ERROR_INPUT, "%" PRId64 "x%" PRId64 " is over the limit of %d pixels a side", width,
                       height, IP_MAX_SIDE);
    if ((uint64_t)(width * height) > max_pixels)
        return ip_fail(error, IP_ERROR_INPUT,
                       "%" PRId64 "x%" PRId64 " is over the limit of %" PRIu64 " pixels; raise it with --max-pixels",
                       width, height, max_pixels);
    return true;
}

const char *ip_channel_name(int channels, int channel) {
    if (channel == ip_color_channels(channels))
        return "alpha";
    return channels < 3 ? "gray" : channel == 0 ? "red" : channel == 1 ? "green" : "blue";
}
