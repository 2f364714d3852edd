// Rows and lines for the CPU stencils. Only for files that are compiled once for each instruction set.
#pragma once

#include "shared/window.h"

#include <string.h>

// The first sample of the scratch memory's line number `index`.
static inline void *ip_line(const ip_task *task, int index, size_t sample_size) {
    int radius = ip_stencil_radius(task->constants);
    size_t start = (size_t)index * ip_line_length(task->source.shape, radius);
    return (uint8_t *)task->scratch + (start + ip_line_margin(task->source.shape, radius)) * sample_size;
}

// Writes the border into a line's margins.
IP_SPECIALISED void ip_extend_line(void *line, size_t sample_size, ip_shape shape, int radius, ip_border border) {
    uint8_t *bytes = line;
    ptrdiff_t pixel_size = (ptrdiff_t)sample_size * shape.channels;
    for (int distance = 1; distance <= radius; distance++) {
        int right = shape.width - 1 + distance;
        const uint8_t *for_left = bytes + ip_border_index(-distance, shape.width, border) * pixel_size;
        const uint8_t *for_right = bytes + ip_border_index(right, shape.width, border) * pixel_size;
        for (ptrdiff_t at = 0; at < pixel_size; at += (ptrdiff_t)sample_size) {
            memcpy(bytes - distance * pixel_size + at, for_left + at, sample_size);
            memcpy(bytes + right * pixel_size + at, for_right + at, sample_size);
        }
    }
}

static inline const uint8_t *ip_source_row(const ip_task *task, int y, ip_border border) {
    return ip_row(&task->source, ip_border_index(y, task->source.shape.height, border));
}

// Copies source row y, with its border, into a ring of 2R + 1 lines of bytes, and returns the line.
static inline const uint8_t *ip_load_line(const ip_task *task, int y, ip_border border) {
    int radius = ip_stencil_radius(task->constants);
    uint8_t *line = ip_line(task, (y + radius) % (2 * radius + 1), 1);
    memcpy(line, ip_source_row(task, y, border), (size_t)ip_row_bytes(task->source.shape));
    ip_extend_line(line, 1, task->source.shape, radius, border);
    return line;
}

// Makes lines[0..2R] the rows around y. Calls must go down one row at a time, starting with y = `first`.
IP_SPECIALISED void ip_slide_lines(const ip_task *task, const uint8_t **lines, int radius, int y, int first,
                                   ip_border border) {
    for (int row = 0; row < 2 * radius; row++)
        lines[row] = y == first ? ip_load_line(task, y - radius + row, border) : lines[row + 1];
    lines[radius + radius] = ip_load_line(task, y + radius, border);
}

// The bits of a 32-bit word of samples that belong to alpha.
static inline uint32_t ip_alpha_bits(int channels) {
    const uint8_t bytes[4] = {0, channels == 2 ? 255 : 0, 0, ip_has_alpha(channels) ? 255 : 0};
    uint32_t bits;
    memcpy(&bits, bytes, sizeof bits);
    return bits;
}

// Whether alpha differs among the pixels that target rows [first, end) read. If not, weighing by it changes nothing.
static inline bool ip_alpha_varies(const ip_task *task, int first, int end) {
    ip_shape shape = task->source.shape;
    if (!ip_has_alpha(shape.channels))
        return false;
    int radius = ip_stencil_radius(task->constants), count = ip_row_bytes(shape);
    uint8_t alpha = ip_row(&task->source, first)[count - 1];
    for (int y = ip_max(first - radius, 0); y < ip_min(end + radius, shape.height); y++) {
        const uint8_t *row = ip_row(&task->source, y);
        uint32_t differences = 0;
        for (int at = 0; at + 4 <= count; at += 4) {
            uint32_t word;
            memcpy(&word, row + at, sizeof word);
            differences |= word ^ (alpha * 0x01010101U);
        }
        if ((differences & ip_alpha_bits(shape.channels)) || row[count - 1] != alpha)
            return true;
    }
    return false;
}

IP_SPECIALISED void ip_add_products(uint32_t *restrict products, const uint8_t *restrict row, int count, int channels,
                                    int weight) {
    for (ptrdiff_t at = 0; at < count; at += channels)
        for (int channel = 0; channel < channels; channel++)
            products[at + channel] += (uint32_t)weight * (uint16_t)(row[at + channel] * row[at + channels - 1]);
}

// Adds weight times a row to `sums`, and unless they are NULL, weight times alpha times the row to `products`.
IP_SPECIALISED void ip_add_row(uint32_t *restrict sums, uint32_t *restrict products, const uint8_t *restrict row,
                               ip_shape shape, int weight) {
    int count = ip_row_bytes(shape);
    for (int at = 0; at < count; at++)
        sums[at] += (uint32_t)(weight * row[at]);
    if (products && shape.channels == 2)
        ip_add_products(products, row, count, 2, weight);
    else if (products)
        ip_add_products(products, row, count, 4, weight);
}
