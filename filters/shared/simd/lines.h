// Rows and lines for the CPU stencils. Only for files that are compiled once for each instruction set.
#pragma once

#include "shared/stencil/alpha.h"
#include "shared/stencil/window.h"

#include <string.h>

// The first sample of the scratch memory's line number `index`.
static inline void *ip_line(const ip_task *task, int index, size_t sample_size) {
    int radius = ip_stencil_radius(task->constants);
    size_t start = (size_t)index * ip_line_length(task->source.shape, radius);
    return (uint8_t *)task->scratch + (start + ip_line_margin(task->source.shape, radius)) * sample_size;
}

IP_SPECIALISED void ip_extend_pixels(uint8_t *line, size_t sample_size, int width, int radius, ip_border border,
                                     int channels) {
    ptrdiff_t size = (ptrdiff_t)sample_size * channels;
    for (int left = -1, right = width; left >= -radius; left--, right++) {
        memcpy(line + left * size, line + ip_border_index(left, width, border) * size, (size_t)size);
        memcpy(line + right * size, line + ip_border_index(right, width, border) * size, (size_t)size);
    }
}

// Writes the border into a line's margins.
IP_SPECIALISED void ip_extend_line(void *line, size_t sample_size, ip_shape shape, int radius, ip_border border) {
    IP_WITH_CHANNELS(shape.channels, ip_extend_pixels, line, sample_size, shape.width, radius, border);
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

// A row's bytes with the padding that may be read and written. Loops over that many need no scalar tail.
static inline int ip_padded_count(ip_shape shape) {
    return (ip_row_bytes(shape) + IP_ROW_ALIGNMENT - 1) & -IP_ROW_ALIGNMENT;
}

// The source row that target row y + 1 adds to the window: worth fetching while row y is made from cached lines.
static inline const uint8_t *ip_upcoming_row(const ip_task *task, int y, int end) {
    return ip_source_row(task, ip_min(y + 1, end - 1) + ip_stencil_radius(task->constants), IP_BORDER_REPEAT);
}

// Gives each sample its pixel's alpha.
static inline void ip_spread_alpha(uint32_t *restrict alphas, const uint32_t *restrict sums, ptrdiff_t count,
                                   int channels) {
    if (channels == 2)
        for (ptrdiff_t at = 0; at < count; at += 2)
            alphas[at] = alphas[at + 1] = sums[at + 1];
    else
        for (ptrdiff_t at = 0; at < count; at += 4)
            alphas[at] = alphas[at + 1] = alphas[at + 2] = alphas[at + 3] = sums[at + 3];
}

// `condition ? a : b`. Written so, the compiler would move a float division into the branch and not vectorise it.
static inline uint32_t ip_blend(bool condition, uint32_t a, uint32_t b) {
    return b ^ ((a ^ b) & -(uint32_t)condition);
}
