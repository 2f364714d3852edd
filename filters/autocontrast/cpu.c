#include "autocontrast/autocontrast.h"

// The first level from `level` on, going by `step`, that the cut does not use up.
static int remaining_end(const uint64_t *counts, uint64_t cut, int level, int step) {
    for (uint64_t passed = counts[level]; passed <= cut; passed += counts[level])
        level += step;
    return level;
}

void IP_VARIANT(ip_autocontrast_rows)(const ip_task *task, int first, int end) {
    uint64_t cut = *(const uint64_t *)task->constants;
    uint8_t levels[IP_MAX_CHANNELS * IP_LEVELS];
    for (int c = 0; c < ip_color_channels(task->source.shape.channels); c++) {
        const uint64_t *counts = task->measurement + c * IP_LEVELS;
        int low = remaining_end(counts, cut, 0, 1), high = remaining_end(counts, cut, IP_LEVELS - 1, -1);
        for (int level = 0; level < IP_LEVELS; level++)
            levels[c * IP_LEVELS + level] = ip_stretched(level, low, high);
    }
    IP_VARIANT(ip_look_up_channels)(task, first, end, levels);
}

IP_DEFINE_LOOP_16(autocontrast)

void IP_VARIANT(ip_autocontrast_16_rows)(const ip_task *task, int first, int end) {
    uint64_t cut = *(const uint64_t *)task->constants;
    ip_stretch_16 *stretches = task->scratch;
    for (int c = 0; c < ip_color_channels(task->source.shape.channels); c++) {
        const uint64_t *counts = task->measurement + c * IP_LEVELS_16;
        stretches[c] =
            ip_stretch_between_ends(remaining_end(counts, cut, 0, 1), remaining_end(counts, cut, IP_WHITE_16, -1));
    }
    autocontrast_loop(task, first, end);
}
