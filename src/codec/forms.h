// The ways to store an image that keep every pixel: without colour, without alpha, with fewer bits, or as indices.
#pragma once

#include "codec/codec.h"
#include "codec/palette.h"

typedef struct ip_form {
    int channels, bits;               // as stored
    const ip_palette *palette;        // whose indices the samples are
    const struct ip_indexer *indexer; // finds them, unless the image holds them already
    bool has_key;                     // in place of alpha, one colour is transparent
    uint8_t key[3];
} ip_form;

// What the file can state, or must.
typedef struct ip_form_rules {
    const ip_palette *palette;   // whose indices the image holds; they stay as they are
    int profile_channels;        // a profile fits either gray, or colours and palettes; 0 without one
    bool has_transparent_colors; // as a key, or in a palette
    const uint8_t *background;   // an RGB colour that must be expressible too; may be NULL
} ip_form_rules;

typedef struct ip_forms {
    ip_form direct;  // the smallest without a new palette
    ip_form indexed; // its `palette` is NULL where there is none
} ip_forms;

// The image's samples as they are.
static inline ip_form ip_plain_form(ip_shape shape, const ip_palette *palette) {
    return (ip_form){.channels = shape.channels, .bits = 8 * ip_sample_bytes(shape.sample), .palette = palette};
}

bool ip_find_forms(const ip_image *image, const ip_form_rules *rules, ip_arena *arena, ip_forms *forms,
                   ip_error *error);

// The indexed form again, with colours that touch in the picture near each other in the palette, which suits a filter.
bool ip_order_by_neighbours(const ip_image *image, ip_arena *arena, ip_form *indexed);

static inline size_t ip_form_row_bytes(const ip_form *form, int width) {
    return ip_divide_up((size_t)width * (size_t)(form->channels * form->bits), 8);
}

// The first pixel is in the highest bits. Samples of 16 bits keep the image's byte order.
void ip_form_store_row(const ip_form *form, const ip_image *image, int y, uint8_t *target);

// The index of an opaque colour that the palette has.
int ip_form_index_of(const ip_form *form, const uint8_t wanted[3]);
