// From the mark's file to its pixels, in the colours of the picture that it is laid on.
#include "color/profile.h"
#include "overlay/overlay.h"

#include <string.h>

// The stored pixel that stands at (x, y) once the image is upright.
static const uint8_t *upright_pixel(const ip_image *image, int orientation, int x, int y) {
    int column = orientation >= 5 ? y : x, row = orientation >= 5 ? x : y;
    if (orientation == 2 || orientation == 3 || orientation >= 7)
        column = image->shape.width - 1 - column;
    if (orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7)
        row = image->shape.height - 1 - row;
    return ip_row(image, row) + column * image->shape.channels;
}

static uint32_t mark_pixel(const uint8_t *pixel, int channels, double opacity) {
    uint32_t alpha = (uint32_t)((ip_has_alpha(channels) ? pixel[channels - 1] : 255) * opacity + 0.5);
    return alpha << 24 | (uint32_t)(channels < 3 ? pixel[0] * 0x010101 : pixel[0] | pixel[1] << 8 | pixel[2] << 16);
}

static bool make_mark(const ip_picture *picture, double opacity, ip_arena *arena, ip_bytes *asset, ip_error *error) {
    ip_shape shape = picture->image.shape;
    size_t size = sizeof(ip_mark) + (size_t)shape.width * (size_t)shape.height * sizeof(uint32_t);
    ip_mark *mark = ip_arena_take_zeroed(arena, size + picture->rgb_profile.size);
    if (!mark)
        return ip_fail_memory(error);
    mark->width = picture->orientation >= 5 ? shape.height : shape.width;
    mark->height = picture->orientation >= 5 ? shape.width : shape.height;
    mark->profile_size = (uint32_t)picture->rgb_profile.size;
    mark->in_color = shape.channels >= 3;
    uint32_t *pixels = (uint32_t *)(mark + 1);
    for (int y = 0; y < mark->height; y++)
        for (int x = 0; x < mark->width; x++)
            *pixels++ = mark_pixel(upright_pixel(&picture->image, picture->orientation, x, y), shape.channels, opacity);
    if (picture->rgb_profile.size)
        memcpy(pixels, picture->rgb_profile.data, picture->rgb_profile.size);
    *asset = (ip_bytes){(const uint8_t *)mark, size + picture->rgb_profile.size};
    return true;
}

bool ip_load_mark(const char *path, double opacity, ip_arena *arena, ip_bytes *asset, ip_error *error) {
    ip_arena decoding = {0};
    ip_picture picture;
    bool loaded =
        ip_load_picture(path, &decoding, &picture, error) && make_mark(&picture, opacity, arena, asset, error);
    ip_arena_free(&decoding);
    if (!loaded && error->kind != IP_ERROR_MEMORY) {
        error->kind = IP_ERROR_USAGE;
        ip_prefix_error(error, "cannot read the mark %.400s: ", path);
    }
    return loaded;
}

static ip_bytes profile_of(const ip_mark *mark) {
    return (ip_bytes){(const uint8_t *)ip_mark_row(mark, mark->height), mark->profile_size};
}

// Makes nothing for a profile that only converts one way.
static bool convert_mark(const ip_derivation *derivation, ip_arena *arena, ip_bytes *result, ip_error *error) {
    ip_bytes own = profile_of(derivation->subject);
    size_t size = (size_t)(own.data - (const uint8_t *)derivation->subject);
    ip_mark *mark = ip_arena_copy(arena, derivation->subject, size);
    if (!mark)
        return ip_fail_memory(error);
    mark->profile_size = 0;
    ip_error failure;
    size_t count = (size_t)mark->width * (size_t)mark->height;
    bool converted = ip_convert_pixels(own, derivation->profile, (uint32_t *)(mark + 1), count, &failure);
    *result = (ip_bytes){(const uint8_t *)mark, converted ? size : 0};
    return converted || failure.kind != IP_ERROR_MEMORY || ip_fail_memory(error);
}

bool ip_fit_mark(ip_planner *planner, ip_bytes asset, ip_bytes *fitted, ip_error *error) {
    ip_derivation derivation = {convert_mark, .subject = asset.data};
    *fitted = asset;
    return ip_planner_profile(planner, 3, &derivation.profile, error) &&
           (ip_same_profile(derivation.profile, profile_of(derivation.subject)) ||
            ip_planner_derive(planner, &derivation, fitted, error));
}
