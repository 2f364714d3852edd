// Reads a picture that a stage's parameter names, so that no stage knows a codec.
#include "codec/codec.h"
#include "codec/metadata/color.h"
#include "color/profile.h"
#include "pipeline/stage.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Such a picture stays in memory, on every device, for the whole job.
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
        return ip_fail(error, IP_ERROR_USAGE, "it must be an ordinary file of at most 1 GiB");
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

static bool find_rgb_profile(ip_bytes profile, ip_arena *arena, ip_picture *picture, ip_error *error) {
    ip_error failure;
    int colors = ip_color_channels(picture->image.shape.channels);
    return ip_profile_channels(profile) != colors ||
           ip_restate_profile(profile, colors, 3, arena, &picture->rgb_profile, &failure) ||
           failure.kind != IP_ERROR_MEMORY || ip_fail_memory(error);
}

bool ip_load_picture(const char *path, ip_arena *arena, ip_picture *picture, ip_error *error) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return fail_reading(error);
    ip_bytes file;
    bool was_read = read_open_file(descriptor, arena, &file, error);
    close(descriptor);
    ip_decode_options options = {.max_pixels = MOST_PIXELS, .named_format = ip_format_of_path(path)};
    ip_header header;
    ip_image image;
    if (!was_read || !ip_read_header(file, &options, arena, &header, error) ||
        !ip_image_allocate(&image, header.shape, arena, error) ||
        !ip_decode(file, &options, arena, &header, &image, error))
        return false;
    *picture = (ip_picture){.image = image, .orientation = header.metadata.orientation};
    return find_rgb_profile(header.metadata.icc, arena, picture, error);
}
