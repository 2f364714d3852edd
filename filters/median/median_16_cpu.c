// For each row, the window's columns are sorted once into lines by rank. The compiler vectorises both loops.
#include "shared/simd/lines.h"

typedef uint16_t ip_ranked;

IP_SPECIALISED ip_ranked ip_lesser(ip_ranked a, ip_ranked b) {
    return a < b ? a : b;
}

IP_SPECIALISED ip_ranked ip_greater(ip_ranked a, ip_ranked b) {
    return a > b ? a : b;
}

#include "median/network.h"

IP_SPECIALISED void filter_row(const ip_task *task, int y, int side) {
    const ip_shape shape = task->source.shape;
    const ptrdiff_t channels = shape.channels, count = ip_padded_count(shape) / 2;
    const uint16_t *rows[IP_MEDIAN_MAX_SIDE];
    uint16_t *lines[IP_MEDIAN_MAX_SIDE], *target = ip_row_16(&task->target, y);
    for (int i = 0; i < side; i++) {
        rows[i] = (const uint16_t *)ip_source_row(task, y - side / 2 + i, IP_BORDER_REPEAT);
        lines[i] = ip_line(task, i, sizeof(uint16_t));
    }
#pragma GCC ivdep
    for (ptrdiff_t at = 0; at < count; at++) {
        ip_ranked column[IP_MEDIAN_MAX_SIDE];
        IP_UNROLL
        for (int row = 0; row < side; row++)
            column[row] = rows[row][at];
        ip_sort(column, side);
        IP_UNROLL
        for (int rank = 0; rank < side; rank++)
            lines[rank][at] = column[rank];
    }
    for (int rank = 0; rank < side; rank++)
        ip_extend_line(lines[rank], sizeof(uint16_t), shape, side / 2, IP_BORDER_REPEAT);
#pragma GCC ivdep
    for (ptrdiff_t at = 0; at < count; at++) {
        ip_ranked columns[IP_MEDIAN_MAX_SIDE][IP_MEDIAN_MAX_SIDE];
        IP_UNROLL
        for (int tap = 0; tap < side * side; tap++)
            columns[tap % side][tap / side] = lines[tap / side][at + (tap % side - side / 2) * channels];
        target[at] = ip_median_of_sorted(columns, side);
    }
}

void IP_VARIANT(ip_median_16_rows)(const ip_task *task, int first, int end) {
    int radius = ip_stencil_radius(task->constants);
    for (int y = first; y < end; y++) {
        if (radius == 1)
            filter_row(task, y, 3);
        else if (radius == 2)
            filter_row(task, y, 5);
        else
            filter_row(task, y, 7);
    }
}
