#include "codec/stb/stb.h"

#include <limits.h>

#define STB_IMAGE_STATIC
#define STBI_ONLY_TGA
#define STBI_NO_STDIO
#define STBI_NO_LINEAR
#define STBI_ASSERT(condition) ((void)0)
#ifndef __clang_analyzer__
#define STB_IMAGE_IMPLEMENTATION
#endif
#pragma GCC diagnostic ignored "-Wunused-function"
#include <stb_image.h>

uint8_t *ip_stb_decode(ip_bytes file, const char *title, ip_shape shape, ip_error *error) {
    // stb_image counts bytes in an int, and may hold four channels on the way.
    size_t most_pixels = INT_MAX / 4;
    if (file.size > INT_MAX || (size_t)shape.width * (size_t)shape.height > most_pixels) {
        ip_set_error(error, IP_ERROR_INPUT, "the %s is over stb_image's limit of 2 GiB", title);
        return NULL;
    }
    int width = 0;
    int height = 0;
    int stored = 0;
    uint8_t *samples = stbi_load_from_memory(file.data, (int)file.size, &width, &height, &stored, shape.channels);
    if (samples && width == shape.width && height == shape.height)
        return samples;
    const char *reason =
        samples || !stbi_failure_reason() ? "its headers contradict each other" : stbi_failure_reason();
    stbi_image_free(samples);
    (void)(strcmp(reason, "outofmem") == 0 ? ip_fail_memory(error) : ip_fail_damaged(error, title, reason));
    return NULL;
}

void ip_stb_free(void *samples) {
    stbi_image_free(samples);
}
