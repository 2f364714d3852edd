#include "cli/compare.h"
#include "cli/terminal.h"

#include <stdlib.h>
#include <string.h>

typedef struct rgba {
    int samples[4];
} rgba;

static const uint8_t *row_of(const imgpipe_image *image, int y) {
    return (const uint8_t *)image->pixels + (size_t)y * image->stride;
}

static rgba pixel_of(const imgpipe_image *image, int x, int y) {
    const uint8_t *pixel = row_of(image, y) + (size_t)x * (size_t)image->channels;
    int alpha = image->channels % 2 ? 255 : pixel[image->channels - 1];
    return image->channels < 3 ? (rgba){{pixel[0], pixel[0], pixel[0], alpha}}
                               : (rgba){{pixel[0], pixel[1], pixel[2], alpha}};
}

// The largest difference in one pixel. Samples before `first` repeat a gray value, and stay out of the error.
static int compare_pixel(rgba a, rgba b, int first, uint64_t *squared_error) {
    int largest = 0;
    for (int i = first; i < 4; i++) {
        int distance = abs(a.samples[i] - b.samples[i]);
        largest = distance > largest ? distance : largest;
        *squared_error += (uint64_t)(distance * distance);
    }
    return largest;
}

difference measure_difference(const imgpipe_image *a, const imgpipe_image *b) {
    int colors = a->channels < 3 && b->channels < 3 ? 1 : 3;
    bool alpha = a->channels % 2 == 0 || b->channels % 2 == 0;
    difference found = {.pixels = (uint64_t)a->width * (uint64_t)a->height};
    found.samples = found.pixels * (uint64_t)(colors + alpha);
    for (int y = 0; y < a->height; y++) {
        if (a->channels == b->channels && memcmp(row_of(a, y), row_of(b, y), (size_t)a->width * a->channels) == 0)
            continue;
        for (int x = 0; x < a->width; x++) {
            int distance = compare_pixel(pixel_of(a, x, y), pixel_of(b, x, y), 3 - colors, &found.squared_error);
            found.differing_pixels += distance > 0;
            found.largest = distance > found.largest ? distance : found.largest;
        }
    }
    return found;
}

imgpipe_image draw_difference(const imgpipe_image *a, const imgpipe_image *b, int largest) {
    imgpipe_image picture = {.width = a->width, .height = a->height, .channels = 3};
    uint8_t *next = picture.pixels = allocated(malloc(imgpipe_image_bytes(&picture)));
    uint64_t unused = 0;
    for (int y = 0; y < a->height; y++) {
        for (int x = 0; x < a->width; x++) {
            rgba pixel = pixel_of(a, x, y);
            int distance = compare_pixel(pixel, pixel_of(b, x, y), 0, &unused);
            uint8_t pale = (uint8_t)(192 + (pixel.samples[0] + 2 * pixel.samples[1] + pixel.samples[2]) / 16);
            *next++ = distance ? 255 : pale;
            *next++ = distance ? (uint8_t)(176 - 176 * distance / largest) : pale;
            *next++ = distance ? 0 : pale;
        }
    }
    return picture;
}
