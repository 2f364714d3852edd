// From the mark's file to its pixels.
#include "codec/codec.h"
#include "overlay/overlay.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// A mark stays in memory, on every device, for the whole job.
enum { MOST_PIXELS = 100000000, MOST_FILE_BYTES = 1 << 30 };

static bool fail_reading(ip_error *error) {
    char cause[128];
    return ip_fail(error, IP_ERROR_USAGE, "%s", strerror_r(errno, cause, sizeof cause));
}

static bool read_open_file(int descriptor, ip_arena *arena, ip_bytes *file, ip_error *error) {
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return fail_reading(error);
    if (!S_ISREG(status.st_mode) || status.st_size > MOST_FILE_BYTES)
        return ip_fail(error, IP_ERROR_USAGE, "a mark must be an ordinary file of at most 1 GiB");
    uint8_t *data = ip_arena_take(arena, (size_t)status.st_size);
    if (!data)
        return ip_fail_memory(error);
    *file = (ip_bytes){data, 0};
    for (ssize_t count = 1; count != 0 && file->size < (size_t)status.st_size;) {
        count = read(descriptor, data + file->size, (size_t)status.st_size - file->size);
        if (count < 0 && errno != EINTR)
            return fail_reading(error);
        file->size += count > 0 ? (size_t)count : 0;
    }
    return true;
}

static bool decode_file(const char *path, ip_arena *arena, ip_header *header, ip_image *image, ip_error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return fail_reading(error);
    ip_bytes file;
    bool was_read = read_open_file(descriptor, arena, &file, error);
    close(descriptor);
    ip_decode_options options = {.max_pixels = MOST_PIXELS, .named_format = ip_format_of_path(path)};
    return was_read && ip_read_header(file, &options, arena, header, error) &&
           ip_image_allocate(image, header->shape, arena, error) &&
           ip_decode(file, &options, arena, header, image, error);
}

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

static bool make_mark(const ip_image *image, int orientation, double opacity, ip_arena *arena, ip_bytes *asset,
                      ip_error *error) {
    ip_shape shape = image->shape;
    size_t size = sizeof(ip_mark) + (size_t)shape.width * (size_t)shape.height * sizeof(uint32_t);
    ip_mark *mark = ip_arena_take_zeroed(arena, size);
    if (!mark)
        return ip_fail_memory(error);
    mark->width = orientation >= 5 ? shape.height : shape.width;
    mark->height = orientation >= 5 ? shape.width : shape.height;
    mark->in_color = shape.channels >= 3;
    uint32_t *pixels = (uint32_t *)(mark + 1);
    for (int y = 0; y < mark->height; y++)
        for (int x = 0; x < mark->width; x++)
            *pixels++ = mark_pixel(upright_pixel(image, orientation, x, y), shape.channels, opacity);
    *asset = (ip_bytes){(const uint8_t *)mark, size};
    return true;
}

bool ip_load_mark(const char *path, double opacity, ip_arena *arena, ip_bytes *asset, ip_error *error) {
    ip_arena decoding = {0};
    ip_header header;
    ip_image image;
    bool loaded = decode_file(path, &decoding, &header, &image, error) &&
                  make_mark(&image, header.metadata.orientation, opacity, arena, asset, error);
    ip_arena_free(&decoding);
    if (!loaded && error->kind != IP_ERROR_MEMORY) {
        error->kind = IP_ERROR_USAGE;
        ip_prefix_error(error, "cannot read the mark %.400s: ", path);
    }
    return loaded;
}
