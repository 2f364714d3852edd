#pragma once

#include "gray/gray.h"

// A colour as a pixel of so many channels, with the first in the lowest byte. A gray image gets the colour's gray.
static inline uint32_t ip_color_word(ip_color color, int channels) {
    uint32_t colors = channels < 3 ? ip_gray_of(color.red, color.green, color.blue)
                                   : color.red | (uint32_t)color.green << 8 | (uint32_t)color.blue << 16;
    return ip_has_alpha(channels) ? colors | (uint32_t)color.alpha << 8 * (channels - 1) : colors;
}
