#include "codec/png/decode/layout.h"

enum { OPAQUE = 255 };

static uint32_t joined(const uint8_t *first, size_t step) {
    return first[0] | (uint32_t)first[step] << 8 | (uint32_t)first[2 * step] << 16;
}

// Like libpng, it shows an index beyond the palette as black.
static uint32_t palette_color(const ip_png_layout *layout, size_t index) {
    uint32_t alpha = index < layout->transparency.size ? layout->transparency.data[index] : OPAQUE;
    return (3 * index < layout->palette.size ? joined(layout->palette.data + 3 * index, 1) : 0) | alpha << 24;
}

static uint32_t gray_color(const ip_png_layout *layout, uint32_t level) {
    uint32_t alpha = layout->transparency.size && layout->transparency.data[1] == level ? 0 : OPAQUE;
    return level * 255 / ((1U << layout->ihdr.depth) - 1) | alpha << 8;
}

void ip_png_make_colors(const ip_png_layout *layout, ip_png_colors *colors) {
    *colors = (ip_png_colors){.bits = layout->ihdr.depth * layout->ihdr.samples};
    if (colors->bits == IP_PNG_RGB_BITS) {
        colors->key = joined(layout->transparency.data + 1, 2);
        return;
    }
    for (uint32_t index = 0; index < 1U << colors->bits; index++)
        colors->table[index] = layout->ihdr.color_type != IP_PNG_PALETTE ? gray_color(layout, index)
                               : layout->palette.size                    ? palette_color(layout, index)
                                                                         : index;
}
