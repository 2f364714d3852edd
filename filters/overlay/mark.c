// From the mark's file to its pixels, in the size and the colours of the picture that it is laid on.
#include "color/profile.h"
#include "overlay/overlay.h"
#include "resize/resize.h"
#include "shared/at_once.h"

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

static bool make_mark(const ip_picture *picture, double opacity, double opacity_to_come, ip_arena *arena,
                      ip_bytes *asset, ip_error *error) {
    ip_shape shape = picture->image.shape;
    size_t size = sizeof(ip_mark) + (size_t)shape.width * (size_t)shape.height * sizeof(uint32_t);
    ip_mark *mark = ip_arena_take_zeroed(arena, size + picture->rgb_profile.size);
    if (!mark)
        return ip_fail_memory(error);
    mark->width = picture->orientation >= 5 ? shape.height : shape.width;
    mark->height = picture->orientation >= 5 ? shape.width : shape.height;
    mark->profile_size = (uint32_t)picture->rgb_profile.size;
    mark->in_color = shape.channels >= 3;
    mark->opacity_to_come = opacity_to_come;
    uint32_t *pixels = (uint32_t *)(mark + 1);
    for (int y = 0; y < mark->height; y++)
        for (int x = 0; x < mark->width; x++)
            *pixels++ = mark_pixel(upright_pixel(&picture->image, picture->orientation, x, y), shape.channels, opacity);
    if (picture->rgb_profile.size)
        memcpy(pixels, picture->rgb_profile.data, picture->rgb_profile.size);
    *asset = (ip_bytes){(const uint8_t *)mark, size + picture->rgb_profile.size};
    return true;
}

bool ip_load_mark(const char *path, double opacity, bool to_be_scaled, ip_arena *arena, ip_bytes *asset,
                  ip_error *error) {
    ip_arena decoding = {0};
    ip_picture picture;
    bool loaded = ip_load_picture(path, &decoding, &picture, error) &&
                  make_mark(&picture, to_be_scaled ? 1 : opacity, to_be_scaled ? opacity : 1, arena, asset, error);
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

static int64_t height_at(const ip_mark *mark, int width) {
    int64_t height = (2 * (int64_t)mark->height * width + mark->width) / (2 * (int64_t)mark->width);
    return height > 0 ? height : 1;
}

static bool scale_mark(const ip_mark *mark, int width, ip_arena *arena, ip_bytes *scaled, ip_error *error) {
    ip_picture picture = {.orientation = 1};
    ip_image *image = &picture.image;
    if (!ip_image_allocate(image, (ip_shape){mark->width, mark->height, 4}, arena, error))
        return false;
    for (int y = 0; y < mark->height; y++)
        memcpy(ip_row(image, y), ip_mark_row(mark, y), (size_t)ip_row_bytes(image->shape));
    int height = (int)height_at(mark, width);
    ip_planner planner = ip_planner_at_once(image, arena);
    return (width == mark->width ||
            ip_add_resize_passes(&planner, IP_LANCZOS, IP_PILLOW_12, (ip_resize_axis){mark->width, width, 0, width},
                                 (ip_resize_axis){mark->height, height, 0, height}, error)) &&
           ip_run_at_once(&planner, image, error) &&
           make_mark(&picture, mark->opacity_to_come, 1, arena, scaled, error);
}

static bool copy_mark(const ip_mark *mark, ip_arena *arena, ip_bytes *copy, ip_error *error) {
    copy->size = (size_t)(profile_of(mark).data - (const uint8_t *)mark);
    copy->data = ip_arena_copy(arena, mark, copy->size);
    return copy->data || ip_fail_memory(error);
}

// Makes nothing for a picture's profile that only converts one way.
static bool derive_mark(const ip_derivation *derivation, ip_arena *arena, ip_bytes *result, ip_error *error) {
    const ip_mark *original = derivation->subject;
    int width = (int)derivation->number;
    if (!(width ? scale_mark(original, width, arena, result, error) : copy_mark(original, arena, result, error)))
        return false;
    ip_mark *mark = (ip_mark *)result->data;
    mark->profile_size = 0;
    ip_error failure;
    size_t count = (size_t)mark->width * (size_t)mark->height;
    if (ip_same_profile(profile_of(original), derivation->profile) ||
        ip_convert_pixels(profile_of(original), derivation->profile, (uint32_t *)(mark + 1), count, &failure))
        return true;
    result->size = derivation->profile.size ? 0 : result->size;
    return failure.kind != IP_ERROR_MEMORY || ip_fail_memory(error);
}

bool ip_fit_mark(ip_planner *planner, ip_bytes asset, int width, ip_bytes *fitted, ip_error *error) {
    const ip_mark *mark = (const ip_mark *)asset.data;
    ip_derivation derivation = {derive_mark, .subject = mark, .number = (uint32_t)width, .one_of_many = width > 0};
    *fitted = asset;
    return (!width || ip_planner_check_size(planner, width, height_at(mark, width), error)) &&
           ip_planner_profile(planner, 3, &derivation.profile, error) &&
           ((!width && ip_same_profile(derivation.profile, profile_of(mark))) ||
            ip_planner_derive(planner, &derivation, fitted, error));
}
