#include "gray/gray.h"
#include "shared/measure/moments.h"

// This many squares of a Laplacian, which is at most 1020, fit an int.
enum { PIECE = 2048 };

IP_SPECIALISED void take_gray(const uint8_t *restrict row, int width, uint8_t *restrict line, int channels) {
    for (const uint8_t *end = line + width; line < end; line++, row += channels)
        *line = channels < 3 ? row[0] : (uint8_t)ip_gray_of(row[0], row[1], row[2]);
}

// Row y's gray with its border, in the scratch memory's line number `index`.
static const uint8_t *load_line(const ip_task *task, int y, int index) {
    ip_shape shape = task->source.shape;
    uint8_t *line = (uint8_t *)task->scratch + (size_t)index * ip_gray_line_pitch(shape.width) + IP_ALIGNMENT;
    y = ip_reflect(y, shape.height);
    if (shape.channels == 3) {
        ip_task gray = {.source = task->source, .target = {line, 0, {shape.width, shape.height, 1}, y}};
        IP_VARIANT(ip_gray_rows)(&gray, y, y + 1);
    } else {
        IP_WITH_CHANNELS(shape.channels, take_gray, ip_row(&task->source, y), shape.width, line);
    }
    line[-1] = line[ip_reflect(-1, shape.width)];
    line[shape.width] = line[ip_reflect(shape.width, shape.width)];
    return line;
}

// Without `above` and `below`, of the gray itself.
IP_SPECIALISED void add_line(const ip_task *task, const uint8_t *line, const uint8_t *above, const uint8_t *below,
                             bool laplacian) {
    int width = task->source.shape.width;
    for (int start = 0; start < width; start += PIECE) {
        int sum = 0, squares = 0;
        for (int x = start, stop = ip_min(start + PIECE, width); x < stop; x++) {
            int16_t value =
                (int16_t)(laplacian ? above[x] + below[x] + line[x - 1] + line[x + 1] - 4 * line[x] : line[x]);
            sum += value;
            squares += value * value;
        }
        task->measurement[IP_MOMENTS_SUM] += (uint64_t)sum;
        task->measurement[IP_MOMENTS_SQUARES] += (uint64_t)squares;
    }
    task->measurement[IP_MOMENTS_COUNT] += (uint64_t)width;
}

void IP_VARIANT(ip_gray_moments_rows)(const ip_task *task, int first, int end) {
    for (int y = first; y < end; y++)
        add_line(task, load_line(task, y, 0), NULL, NULL, false);
}

void IP_VARIANT(ip_laplacian_moments_rows)(const ip_task *task, int first, int end) {
    const uint8_t *above = load_line(task, first - 1, 0), *line = load_line(task, first, 1);
    for (int y = first; y < end; y++) {
        const uint8_t *below = load_line(task, y + 1, (y - first + 2) % 3);
        add_line(task, line, above, below, true);
        above = line;
        line = below;
    }
}
