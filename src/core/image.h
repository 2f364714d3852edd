// Pixels in host or device memory.
//
// On both devices `pixels` and `stride` are multiples of IP_ROW_ALIGNMENT. The padding after a row's last sample holds
// no meaning: code may read it, and may overwrite it up to the next multiple of IP_ROW_ALIGNMENT. Reads may run up to
// IP_READ_SLACK bytes further still, but never start before a row.
#pragma once

#include "core/arena.h"
#include "core/error.h"

IP_BEGIN_C

enum { IP_ROW_ALIGNMENT = 16, IP_MAX_CHANNELS = 4 };

// The longest side. It keeps a row's bytes, and a planar image's rows, within an int.
enum { IP_MAX_SIDE = 1 << 26 };

// The numbers are those of the C API and of journals. Samples are in the machine's byte order.
typedef enum ip_sample { IP_U8, IP_F16, IP_F32, IP_U16 } ip_sample;

// A planar image stores its channels one below the other: channel c's row y is row c * height + y.
typedef enum ip_layout { IP_INTERLEAVED, IP_PLANAR } ip_layout;

typedef struct ip_shape {
    int width, height;
    int channels; // gray, gray and alpha, RGB, RGBA
    ip_sample sample;
    ip_layout layout;
} ip_shape;

typedef struct ip_image {
    uint8_t *pixels;
    size_t stride;
    ip_shape shape;
    int top; // the row that `pixels` points at: 0, except in the CPU executor's strips
} ip_image;

typedef struct ip_rect {
    int x, y, width, height;
} ip_rect;

typedef struct ip_color {
    uint8_t red, green, blue, alpha;
} ip_color;

IP_SHARED bool ip_has_alpha(int channels) {
    return channels == 2 || channels == 4;
}

IP_SHARED int ip_color_channels(int channels) {
    return channels < 3 ? 1 : 3;
}

IP_SHARED int ip_sample_bytes(ip_sample sample) {
    return sample == IP_U16 ? 2 : 1 << (int)sample;
}

// White, and opaque, in IP_U8 or IP_U16.
IP_SHARED int ip_top_level(ip_sample sample) {
    return sample == IP_U16 ? UINT16_MAX : UINT8_MAX;
}

IP_SHARED int ip_row_bytes(ip_shape shape) {
    return shape.width * (shape.layout == IP_PLANAR ? 1 : shape.channels) * ip_sample_bytes(shape.sample);
}

IP_SHARED int ip_row_count(ip_shape shape) {
    return shape.height * (shape.layout == IP_PLANAR ? shape.channels : 1);
}

IP_SHARED size_t ip_padded_stride(ip_shape shape) {
    return ip_round_up((size_t)ip_row_bytes(shape), IP_ROW_ALIGNMENT);
}

IP_SHARED size_t ip_image_bytes(ip_shape shape) {
    return ip_padded_stride(shape) * (size_t)ip_row_count(shape);
}

// Without the rows' padding.
IP_SHARED size_t ip_dense_bytes(ip_shape shape) {
    return (size_t)ip_row_bytes(shape) * (size_t)ip_row_count(shape);
}

IP_SHARED uint8_t *ip_row(const ip_image *image, int y) {
    return image->pixels + (size_t)(y - image->top) * image->stride;
}

IP_SHARED uint16_t *ip_row_16(const ip_image *image, int y) {
    return (uint16_t *)(void *)ip_row(image, y);
}

IP_SHARED bool ip_same_shape(ip_shape a, ip_shape b) {
    return a.width == b.width && a.height == b.height && a.channels == b.channels && a.sample == b.sample &&
           a.layout == b.layout;
}

// An image with the padded stride, in ip_image_bytes(shape) bytes at `memory`.
IP_SHARED ip_image ip_image_at(void *memory, ip_shape shape) {
    ip_image image = {(uint8_t *)memory, ip_padded_stride(shape), shape, 0};
    return image;
}

// The border rule `dcb|abcd|cba`, repeated as often as the index needs.
IP_SHARED int ip_reflect(int index, int size) {
    if ((unsigned)index < (unsigned)size)
        return index;
    if (size == 1)
        return 0;
    int period = 2 * (size - 1);
    int folded = index < 0 ? -index : index;
    if (folded >= period)
        folded %= period;
    return folded < size ? folded : period - folded;
}

// "gray", "red", "green", "blue" or "alpha".
const char *ip_channel_name(int channels, int channel);

bool ip_image_allocate(ip_image *image, ip_shape shape, ip_arena *arena, ip_error *error);

// Between host images of one shape, with any address and stride. It touches no padding.
void ip_image_copy(const ip_image *from, const ip_image *to);

// Fails with IP_ERROR_INPUT, naming the limit, unless the size is positive and within IP_MAX_SIDE and `max_pixels`.
bool ip_check_size(int64_t width, int64_t height, uint64_t max_pixels, ip_error *error);

IP_END_C
