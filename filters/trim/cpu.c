// Each row is searched from both ends, so little more than the border is read.
#include "trim/trim.h"

// Whole pixels of any channel count, and whole vectors.
enum { BLOCK = 192 };

// A sample belongs to the border if it is at most `span` above `low`.
typedef struct bounds {
    uint8_t low[BLOCK], span[BLOCK];
} bounds;

static bool stands_out(const bounds *border, const uint8_t *block, int i) {
    return (uint8_t)(block[i] - border->low[i]) > border->span[i];
}

static bool is_border(const bounds *border, const uint8_t *block) {
    uint8_t any = 0;
    for (int i = 0; i < BLOCK; i++)
        any |= stands_out(border, block, i);
    return !any;
}

// `size` if there is none.
static int first_content(const bounds *border, const uint8_t *row, int size) {
    int start = 0, i = 0;
    while (start + BLOCK <= size && is_border(border, row + start))
        start += BLOCK;
    while (start + i < size && !stands_out(border, row + start, i))
        i++;
    return start + i;
}

// In a row that has some.
static int last_content(const bounds *border, const uint8_t *row, int size) {
    for (int start = (size - 1) / BLOCK * BLOCK;; start -= BLOCK) {
        if (start + BLOCK <= size && is_border(border, row + start))
            continue;
        for (int i = ip_min(BLOCK, size - start) - 1; i >= 0; i--)
            if (stands_out(border, row + start, i))
                return start + i;
    }
}

static void extend(uint64_t *reach, int distance) {
    *reach = (uint64_t)distance > *reach ? (uint64_t)distance : *reach;
}

void IP_VARIANT(ip_content_rows)(const ip_task *task, int first, int end) {
    ip_shape shape = task->source.shape;
    int tolerance = ((const ip_border *)task->constants)->tolerance, size = ip_row_bytes(shape);
    bounds border;
    for (int i = 0; i < BLOCK; i++) {
        int corner = ip_row(&task->source, 0)[i % shape.channels];
        border.low[i] = (uint8_t)ip_max(corner - tolerance, 0);
        border.span[i] = (uint8_t)(ip_min(corner + tolerance, 255) - border.low[i]);
    }
    for (int y = first; y < end; y++) {
        const uint8_t *row = ip_row(&task->source, y);
        int left = first_content(&border, row, size);
        if (left == size)
            continue;
        extend(&task->measurement[IP_REACH_LEFT], shape.width - left / shape.channels);
        extend(&task->measurement[IP_REACH_RIGHT], last_content(&border, row, size) / shape.channels + 1);
        extend(&task->measurement[IP_REACH_UP], shape.height - y);
        extend(&task->measurement[IP_REACH_DOWN], y + 1);
    }
}
