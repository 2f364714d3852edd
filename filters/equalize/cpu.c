#include "equalize/equalize.h"

static void make_table(const uint64_t *counts, uint64_t pixels, uint8_t *levels) {
    uint64_t up_to = 0, lowest = 0;
    for (int level = 0; level < IP_LEVELS; level++) {
        up_to += counts[level];
        lowest = lowest ? lowest : up_to;
        levels[level] = ip_equalized(level, up_to, lowest, pixels);
    }
}

void IP_VARIANT(ip_equalize_rows)(const ip_task *task, int first, int end) {
    ip_shape shape = task->source.shape;
    uint8_t levels[IP_MAX_CHANNELS * IP_LEVELS];
    for (int c = 0; c < ip_color_channels(shape.channels); c++)
        make_table(task->measurement + c * IP_LEVELS, (uint64_t)shape.width * shape.height, levels + c * IP_LEVELS);
    IP_VARIANT(ip_look_up_channels)(task, first, end, levels);
}
