#include "threshold/threshold.h"

void IP_VARIANT(ip_otsu_rows)(const ip_task *task, int first, int end) {
    ip_shape shape = task->source.shape;
    uint8_t thresholds[IP_MAX_CHANNELS];
    for (int c = 0; c < ip_color_channels(shape.channels); c++)
        thresholds[c] =
            (uint8_t)ip_otsu_level(task->measurement + c * IP_LEVELS, IP_LEVELS, (uint64_t)shape.width * shape.height);
    IP_VARIANT(ip_threshold_channels)(task, first, end, thresholds);
}

IP_DEFINE_ROWS_16(threshold)
IP_DEFINE_LOOP_16(otsu)

void IP_VARIANT(ip_otsu_16_rows)(const ip_task *task, int first, int end) {
    for (int c = 0; c < ip_color_channels(task->source.shape.channels); c++)
        ip_find_otsu_16(task, c);
    otsu_loop(task, first, end);
}
