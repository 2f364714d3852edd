#include "support/pngs.h"

#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void give_up(png_structp png, png_const_charp message) {
    (void)message;
    png_longjmp(png, 1);
}

static void ignore(png_structp png, png_const_charp message) {
    (void)png, (void)message;
}

static void read_rows(png_structp png, png_infop info, ip_arena *arena, ip_image *image) {
    png_set_user_limits(png, IP_MAX_SIDE, IP_MAX_SIDE);
    png_read_info(png, info);
    png_set_expand(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    ip_shape shape = {.width = (int)png_get_image_width(png, info),
                      .height = (int)png_get_image_height(png, info),
                      .channels = png_get_channels(png, info)};
    size_t stride = ip_round_up(png_get_rowbytes(png, info), IP_ROW_ALIGNMENT);
    *image = (ip_image){ip_arena_take(arena, stride * (size_t)shape.height), stride, shape, 0};
    for (int pass = 0; pass < passes; pass++)
        for (int y = 0; y < shape.height; y++)
            png_read_row(png, ip_row(image, y), NULL);
    png_read_end(png, NULL);
    for (int y = 0; png_get_bit_depth(png, info) == 16 && y < shape.height; y++) {
        uint8_t *row = ip_row(image, y);
        for (size_t i = 0; i < (size_t)ip_row_bytes(shape); i++)
            row[i] = (uint8_t)((row[2 * i] * 256 + row[2 * i + 1] + 128) / 257);
    }
}

static void read_bytes(png_structp png, png_bytep target, size_t size) {
    ip_bytes *unread = png_get_io_ptr(png);
    if (size > unread->size)
        png_error(png, "truncated");
    memcpy(target, unread->data, size);
    unread->data += size;
    unread->size -= size;
}

bool reference_png_decode(ip_bytes file, ip_arena *arena, ip_image *image) {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, give_up, ignore);
    png_infop info = png_create_info_struct(png);
    volatile bool decoded = false;
    if (!setjmp(png_jmpbuf(png))) {
        png_set_read_fn(png, &file, read_bytes);
        read_rows(png, info, arena, image);
        decoded = true;
    }
    png_destroy_read_struct(&png, &info, NULL);
    return decoded;
}

static void write_bytes(png_structp png, png_bytep bytes, size_t size) {
    uint8_t **end = png_get_io_ptr(png);
    if (size)
        *end = mempcpy(*end, bytes, size);
}

ip_bytes reference_png_encode(const ip_image *image, int level, int filters, ip_arena *arena) {
    static const int color_types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGBA};
    ip_shape shape = image->shape;
    uint8_t *start = ip_arena_take(arena, 2 * ip_image_bytes(shape) + 1024), *end = start;
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, (void *)&end, write_bytes, NULL);
    png_set_user_limits(png, IP_MAX_SIDE, IP_MAX_SIDE);
    png_set_compression_level(png, level);
    png_set_filter(png, 0, filters);
    png_set_IHDR(png, info, (png_uint_32)shape.width, (png_uint_32)shape.height, 8, color_types[shape.channels - 1], 0,
                 0, 0);
    png_write_info(png, info);
    for (int y = 0; y < shape.height; y++)
        png_write_row(png, ip_row(image, y));
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    return (ip_bytes){start, (size_t)(end - start)};
}

bool same_samples(const ip_image *a, const ip_image *b) {
    bool same = ip_same_shape(a->shape, b->shape);
    for (int y = 0; same && y < a->shape.height; y++)
        same = memcmp(ip_row(a, y), ip_row(b, y), (size_t)ip_row_bytes(a->shape)) == 0;
    return same;
}

static int predictor(int left, int above, int corner) {
    int to_left = abs(above - corner), to_above = abs(left - corner), to_corner = abs(left + above - 2 * corner);
    return to_left <= to_above && to_left <= to_corner ? left : to_above <= to_corner ? above : corner;
}

typedef struct residual_source {
    png_residuals kind;
    int edge;    // for RESIDUALS_BOUNDS
    int stretch; // how many more values the present run or burst has
    int value;   // of the present repeat
} residual_source;

static int next_residual(test_random *random, residual_source *source) {
    uint64_t bits = random_next(random);
    int byte = (int)(bits >> 56);
    bool in_stretch = source->stretch > 0;
    source->stretch -= in_stretch;
    switch (source->kind) {
    case RESIDUALS_SKEWED:
        return 37 * __builtin_ctzll(bits | 1ULL << 40);
    case RESIDUALS_RUNS:
        if (!in_stretch && bits % 8 == 0)
            source->stretch = random_between(random, 1, 1 << random_between(random, 1, 11));
        return in_stretch ? 0 : byte % 7 - 3;
    case RESIDUALS_BOUNDS:
        return bits % 5000 == 0 ? source->edge : byte % 2;
    case RESIDUALS_REPEATS:
        if (!in_stretch) {
            source->stretch = bits % 4 ? 0 : random_between(random, 1, bits % 64 ? 7 : 19);
            source->value = bits % 16 ? byte % 5 - 2 : byte;
        }
        return source->value;
    default:
        if (bits % 3000 == 0)
            source->stretch = byte % 40;
        return in_stretch ? byte : byte % 3 - 1;
    }
}

ip_image png_picture(test_random *random, int width, int height, int channels, int kind, ip_arena *arena) {
    bool ordinary = kind < CONTENT_COUNT;
    ip_image image = random_image(random, width, height, channels, ordinary ? (test_content)kind : CONTENT_FLAT, arena);
    if (ordinary)
        return image;
    int edge = (1 << random_between(random, 3, 7)) - random_between(random, 0, 1);
    residual_source source = {(png_residuals)(kind - CONTENT_COUNT), random_between(random, 0, 1) ? edge : ~edge, 0, 0};
    for (int y = 0; y < height; y++) {
        uint8_t *row = ip_row(&image, y), *above = y ? ip_row(&image, y - 1) : NULL;
        for (int x = 0; x < width * channels; x++) {
            int left = x >= channels ? row[x - channels] : 0, corner = above && x >= channels ? above[x - channels] : 0;
            row[x] = (uint8_t)(predictor(left, above ? above[x] : 0, corner) + next_residual(random, &source));
        }
    }
    return image;
}

ip_image any_png_picture(test_random *random, int bytes, int kind, ip_arena *arena) {
    int channels = random_between(random, 1, IP_MAX_CHANNELS), pixels = ip_max(bytes / channels, 1);
    int width = random_between(random, 1, ip_min(pixels, 1 << random_between(random, 0, 14)));
    return png_picture(random, width, random_between(random, 1, pixels / width), channels, kind, arena);
}
