// One channel after the other goes down the image, with the tables of the two rows of tiles around it.
#include "clahe/clahe.h"

#include <string.h>

typedef struct workspace {
    uint32_t *counts;
    ip_clahe_between *columns; // with tiles as offsets into a row of tables
    uint16_t *tables;
} workspace;

IP_SPECIALISED int sample_at(const uint8_t *row, ptrdiff_t at, bool wide) {
    return wide ? ((const uint16_t *)(const void *)row)[at] : row[at];
}

// Neighbours are often equal, so 8-bit ones take turns among several histograms and do not wait for each other.
IP_SPECIALISED void count_tile(const ip_task *task, int column, int row, int channel, uint32_t *counts, bool wide) {
    const ip_clahe *clahe = task->constants;
    ip_shape shape = task->source.shape;
    const int copies = wide ? 1 : 4, levels = wide ? 65536 : 256;
    int left = column * clahe->tile_width, right = left + clahe->tile_width, inner = ip_min(right, shape.width);
    memset(counts, 0, (size_t)copies * levels * sizeof *counts);
    for (int y = row * clahe->tile_height; y < (row + 1) * clahe->tile_height; y++) {
        const uint8_t *samples = ip_row(&task->source, ip_reflect(y, shape.height));
        int x = left;
        for (; x + copies <= inner; x += copies)
            for (int i = 0; i < copies; i++)
                counts[i * levels + sample_at(samples, (x + i) * shape.channels + channel, wide)]++;
        for (; x < right; x++)
            counts[sample_at(samples, ip_reflect(x, shape.width) * shape.channels + channel, wide)]++;
    }
    for (int i = 1; i < copies; i++)
        for (int level = 0; level < levels; level++)
            counts[level] += counts[i * levels + level];
}

static void make_table(ip_clahe clahe, const uint32_t *counts, uint16_t *table) {
    uint32_t excess = 0, limited = 0;
    for (int level = 0; level < clahe.levels; level++)
        excess += counts[level] - ip_clahe_limited(&clahe, counts[level]);
    ip_clahe_spread spread = ip_clahe_spread_of(&clahe, excess);
    for (int level = 0; level < clahe.levels; level++) {
        limited += ip_clahe_limited(&clahe, counts[level]);
        table[level] = (uint16_t)ip_clahe_entry(&clahe, spread, (uint32_t)level, limited);
    }
}

static uint16_t *tables_of_row(const ip_clahe *clahe, workspace room, int row) {
    return room.tables + (size_t)(row % 2) * clahe->tiles * clahe->levels;
}

IP_SPECIALISED void blend_row(const ip_task *task, workspace room, int y, int channel, ip_clahe_between rows,
                              bool wide) {
    const ip_clahe clahe = *(const ip_clahe *)task->constants;
    const uint16_t *upper = tables_of_row(&clahe, room, rows.first), *lower = tables_of_row(&clahe, room, rows.second);
    const uint8_t *source = ip_row(&task->source, y);
    uint8_t *target = ip_row(&task->target, y);
    ip_shape shape = task->source.shape;
    bool is_alpha = channel == ip_color_channels(shape.channels);
    for (int x = 0, at = channel; x < shape.width; x++, at += shape.channels) {
        ip_clahe_between column = room.columns[x];
        int level = sample_at(source, at, wide), left = column.first + level, right = column.second + level;
        if (!is_alpha)
            level = ip_clahe_rounded(&clahe, ip_clahe_mixed(ip_clahe_mixed(upper[left], upper[right], column.share),
                                                            ip_clahe_mixed(lower[left], lower[right], column.share),
                                                            rows.share));
        if (wide)
            ((uint16_t *)(void *)target)[at] = (uint16_t)level;
        else
            target[at] = (uint8_t)level;
    }
}

IP_SPECIALISED void equalise(const ip_task *task, workspace room, int first, int end, int channel, bool wide) {
    const ip_clahe *clahe = task->constants;
    bool is_alpha = channel == ip_color_channels(task->source.shape.channels);
    for (int y = first, made = 0; y < end; y++) {
        ip_clahe_between rows = ip_clahe_tiles_at(clahe, y, clahe->per_tile_height);
        for (made = ip_max(made, rows.first); made <= rows.second && !is_alpha; made++) {
            for (int column = 0; column < clahe->tiles; column++) {
                count_tile(task, column, made, channel, room.counts, wide);
                make_table(*clahe, room.counts, tables_of_row(clahe, room, made) + (size_t)column * clahe->levels);
            }
        }
        blend_row(task, room, y, channel, rows, wide);
    }
}

void IP_VARIANT(ip_clahe_rows)(const ip_task *task, int first, int end) {
    const ip_clahe *clahe = task->constants;
    ip_shape shape = task->source.shape;
    workspace room = {.counts = task->scratch};
    room.columns = (ip_clahe_between *)(room.counts + IP_CLAHE_CPU_COUNTS);
    room.tables = (uint16_t *)(room.columns + shape.width);
    for (int x = 0; x < shape.width; x++) {
        room.columns[x] = ip_clahe_tiles_at(clahe, x, clahe->per_tile_width);
        room.columns[x].first *= clahe->levels;
        room.columns[x].second *= clahe->levels;
    }
    for (int channel = 0; channel < shape.channels; channel++) {
        if (shape.sample == IP_U16)
            equalise(task, room, first, end, channel, true);
        else
            equalise(task, room, first, end, channel, false);
    }
}
