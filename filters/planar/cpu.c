#include "planar/planar.h"
#include "shared/simd/vector.h"

// With a constant channel count the compiler turns this loop into vector shuffles.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define DEFINE_SPLIT(name, Sample)                                                                                     \
    IP_SPECIALISED void name(const Sample *restrict pixels, Sample *restrict first, Sample *restrict second,           \
                             Sample *restrict third, Sample *restrict fourth, size_t width, size_t channels) {         \
        for (size_t x = 0; x < width; x++) {                                                                           \
            first[x] = pixels[x * channels];                                                                           \
            if (channels > 1)                                                                                          \
                second[x] = pixels[x * channels + 1];                                                                  \
            if (channels > 2)                                                                                          \
                third[x] = pixels[x * channels + 2];                                                                   \
            if (channels > 3)                                                                                          \
                fourth[x] = pixels[x * channels + 3];                                                                  \
        }                                                                                                              \
    }
DEFINE_SPLIT(split_8, uint8_t)
DEFINE_SPLIT(split_16, uint16_t)
DEFINE_SPLIT(split_32, uint32_t)
// NOLINTEND(bugprone-macro-parentheses)

// `size` is in bytes of a plane.
IP_SPECIALISED void split_piece(const void *pixels, void *const *planes, size_t size, ip_sample sample, int channels) {
    if (sample == IP_U8)
        split_8(pixels, planes[0], planes[1], planes[2], planes[3], size, (size_t)channels);
    else if (ip_sample_bytes(sample) == 2)
        split_16(pixels, planes[0], planes[1], planes[2], planes[3], size / 2, (size_t)channels);
    else
        split_32(pixels, planes[0], planes[1], planes[2], planes[3], size / 4, (size_t)channels);
}

IP_SPECIALISED void split_row(const ip_task *task, int y, int channels) {
    enum { PIECE = 2 * IP_CACHE_LINE };
    ip_shape shape = task->target.shape;
    size_t size = (size_t)shape.width * (size_t)ip_sample_bytes(shape.sample);
    for (size_t at = 0; at < size; at += PIECE) {
        const uint8_t *pixels = ip_row(&task->source, y) + at * channels;
        void *planes[IP_MAX_CHANNELS] = {NULL};
        for (int channel = 0; channel < channels; channel++) {
            planes[channel] = ip_row(&task->target, channel * shape.height + y) + at;
            for (size_t line = 0; line < PIECE; line += IP_CACHE_LINE) {
                ip_prefetch(pixels, task->source.stride + (size_t)channel * PIECE + line);
                ip_prefetch(planes[channel], task->target.stride + line);
            }
        }
        split_piece(pixels, planes, ip_min_size(PIECE, size - at), shape.sample, channels);
    }
}

void IP_VARIANT(ip_planar_rows)(const ip_task *task, int first, int end) {
    for (int y = first; y < end; y++)
        IP_WITH_CHANNELS(task->source.shape.channels, split_row, task, y);
}
