// For each row, the window's columns are sorted once into lines by rank.
#include "shared/simd/lanes.h"
#include "shared/simd/lines.h"

typedef ip_byte_lanes ip_ranked;
#define ip_lesser ip_min_bytes
#define ip_greater ip_max_bytes
#include "median/network.h"

IP_SPECIALISED void sort_columns(const ip_task *task, int y, int side, uint8_t *const *lines) {
    const uint8_t *rows[IP_MEDIAN_MAX_SIDE];
    for (int row = 0; row < side; row++)
        rows[row] = ip_source_row(task, y - side / 2 + row, IP_BORDER_REPEAT);
    for (int at = 0, count = ip_row_bytes(task->source.shape); at < count; at += IP_BYTE_LANES) {
        ip_ranked column[IP_MEDIAN_MAX_SIDE];
        IP_UNROLL
        for (int row = 0; row < side; row++)
            column[row] = ip_load_bytes(rows[row] + at);
        ip_sort(column, side);
        IP_UNROLL
        for (int rank = 0; rank < side; rank++)
            ip_store_bytes(lines[rank] + at, column[rank], IP_BYTE_LANES);
    }
    for (int rank = 0; rank < side; rank++)
        ip_extend_line(lines[rank], 1, task->source.shape, side / 2, IP_BORDER_REPEAT);
}

IP_SPECIALISED void filter_rows(const ip_task *task, int first, int end, int side) {
    ptrdiff_t channels = task->source.shape.channels;
    uint8_t *lines[IP_MEDIAN_MAX_SIDE];
    for (int rank = 0; rank < side; rank++)
        lines[rank] = ip_line(task, rank, 1);
    for (int y = first; y < end; y++) {
        sort_columns(task, y, side, lines);
        uint8_t *target = ip_row(&task->target, y);
        const uint8_t *upcoming = ip_upcoming_row(task, y, end);
        for (int at = 0, count = ip_row_bytes(task->source.shape); at < count; at += IP_BYTE_LANES) {
            ip_ranked columns[IP_MEDIAN_MAX_SIDE][IP_MEDIAN_MAX_SIDE];
            IP_UNROLL
            for (int tap = 0; tap < side * side; tap++)
                columns[tap % side][tap / side] =
                    ip_load_bytes(lines[tap / side] + at + (tap % side - side / 2) * channels);
            __builtin_prefetch(upcoming + at);
            ip_store_bytes(target + at, ip_median_of_sorted(columns, side), count - at);
        }
    }
}

void IP_VARIANT(ip_median_rows)(const ip_task *task, int first, int end) {
    int radius = ip_stencil_radius(task->constants);
    if (radius == 1)
        filter_rows(task, first, end, 3);
    else if (radius == 2)
        filter_rows(task, first, end, 5);
    else
        filter_rows(task, first, end, 7);
}
