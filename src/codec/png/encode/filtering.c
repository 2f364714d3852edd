#include "codec/png/encode/filtering.h"

#include <stdlib.h>
#include <string.h>

IP_SPECIALISED uint8_t predicted(int filter, int left, int above, int corner) {
    return (uint8_t)(filter == IP_PNG_SUB       ? left
                     : filter == IP_PNG_UP      ? above
                     : filter == IP_PNG_AVERAGE ? (left + above) / 2
                                                : ip_png_paeth(left, above, corner));
}

IP_SPECIALISED void subtract(int filter, const uint8_t *row, size_t size, size_t step, uint8_t *restrict target) {
    const uint8_t *above = row - size;
    for (size_t i = 0; i < step; i++)
        target[i] = row[i] - predicted(filter, 0, above[i], 0);
    for (size_t i = step; i < size; i++)
        target[i] = row[i] - predicted(filter, row[i - step], above[i], above[i - step]);
}

static void filter_row(const ip_png_rows *rows, size_t y, int filter, uint8_t *target) {
    size_t size = rows->row_bytes, step = rows->pixel_bytes;
    const uint8_t *row = rows->first + y * size;
    *target++ = (uint8_t)filter;
    if (filter == IP_PNG_NONE)
        memcpy(target, row, size);
    else if (filter == IP_PNG_SUB)
        subtract(IP_PNG_SUB, row, size, step, target);
    else if (filter == IP_PNG_UP)
        subtract(IP_PNG_UP, row, size, step, target);
    else if (filter == IP_PNG_AVERAGE)
        subtract(IP_PNG_AVERAGE, row, size, step, target);
    else
        subtract(IP_PNG_PAETH, row, size, step, target);
}

// In 256ths, along straight lines between the powers of two. It is in integers so that every machine chooses alike.
static uint64_t rough_log2(uint64_t number) {
    int whole = 63 - __builtin_clzll(number);
    return (uint64_t)whole * 256 + (number << 8 >> whole) - 256;
}

static void judge_row(const uint8_t *row, size_t size, uint64_t costs[IP_PNG_STRATEGIES]) {
    enum { PAIRS = 1 << 16 };
    static const uint8_t zeros[8]; // of which a screenshot's rows mostly consist
    uint64_t pairs[PAIRS / 64] = {0};
    uint32_t counts[256] = {0};
    memset(costs, 0, IP_PNG_STRATEGIES * sizeof *costs);
    for (size_t i = 0, pair = 0; i < size;) {
        size_t start = i++;
        pair = (pair << 8 | row[start]) % PAIRS;
        costs[IP_PNG_FEWEST_PAIRS] += ~pairs[pair / 64] >> pair % 64 & 1;
        pairs[pair / 64] |= 1ULL << pair % 64;
        while (pair == 0 && i + sizeof zeros <= size && memcmp(row + i, zeros, sizeof zeros) == 0)
            i += sizeof zeros;
        counts[row[start]] += (uint32_t)(i - start);
    }
    for (int value = 0; value < 256; value++) {
        costs[IP_PNG_LEAST_SUM] += (uint64_t)counts[value] * (uint64_t)abs((int8_t)value);
        costs[IP_PNG_LEAST_ENTROPY] +=
            counts[value] ? counts[value] * (rough_log2(size) - rough_log2(counts[value])) : 0;
    }
}

bool ip_png_choose_filters(ip_png_rows *rows, ip_arena *arena) {
    uint8_t *filtered = ip_arena_take(arena, 1 + rows->row_bytes);
    rows->filters = ip_arena_take(arena, rows->count * sizeof *rows->filters);
    if (!filtered || !rows->filters)
        return false;
    for (size_t y = 0; y < rows->count; y++) {
        uint64_t least[IP_PNG_STRATEGIES] = {0}, costs[IP_PNG_STRATEGIES];
        for (int filter = 0; filter < IP_PNG_FILTERS; filter++) {
            rows->filters[y][filter] = (uint8_t)filter;
            filter_row(rows, y, filter, filtered);
            judge_row(filtered + 1, rows->row_bytes, costs);
            for (int strategy = IP_PNG_FILTERS; strategy < IP_PNG_STRATEGIES; strategy++) {
                if (filter == 0 || costs[strategy] < least[strategy]) {
                    least[strategy] = costs[strategy];
                    rows->filters[y][strategy] = (uint8_t)filter;
                }
            }
        }
    }
    return true;
}

void ip_png_filter_rows(const ip_png_rows *rows, int strategy, uint8_t *stream) {
    for (size_t y = 0; y < rows->count; y++)
        filter_row(rows, y, rows->filters[y][strategy], stream + y * (1 + rows->row_bytes));
}
