#include "equalize/equalize.h"

static void make_table(const uint64_t *counts, uint64_t pixels, uint8_t *levels) {
    uint64_t up_to = 0, lowest = 0;
    for (int level = 0; level < IP_LEVELS; level++) {
        up_to += counts[level];
        lowest = lowest ? lowest : up_to;
        levels[level] = ip_equalized(level, up_to, lowest, pixels);
    }
}

static void make_table_in_steps(const uint64_t *counts, uint64_t pixels, uint8_t *levels) {
    uint64_t below = 0, highest = 0;
    for (int level = IP_LEVELS - 1; highest == 0; level--)
        highest = counts[level];
    for (int level = 0; level < IP_LEVELS; below += counts[level++])
        levels[level] = ip_equalized_in_steps(level, below, highest, pixels);
}

static void look_up(const ip_task *task, int first, int end, void (*make)(const uint64_t *, uint64_t, uint8_t *)) {
    ip_shape shape = task->source.shape;
    uint8_t levels[IP_MAX_CHANNELS * IP_LEVELS];
    for (int c = 0; c < ip_color_channels(shape.channels); c++)
        make(task->measurement + c * IP_LEVELS, (uint64_t)shape.width * shape.height, levels + c * IP_LEVELS);
    IP_VARIANT(ip_look_up_channels)(task, first, end, levels);
}

void IP_VARIANT(ip_equalize_rows)(const ip_task *task, int first, int end) {
    look_up(task, first, end, make_table);
}

void IP_VARIANT(ip_equalize_in_steps_rows)(const ip_task *task, int first, int end) {
    look_up(task, first, end, make_table_in_steps);
}
