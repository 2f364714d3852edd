#pragma once

#include "shared/pixel_16.h"
#include "shared/table.h"

#include <float.h>

IP_BEGIN_C

// The level that best separates a histogram into two classes, by the variance between them. Which of several equally
// good levels wins depends on rounding, so this keeps OpenCV's running mean and its order of operations.
IP_SHARED int ip_otsu_level(const uint64_t *counts, int levels, uint64_t pixels) {
    uint64_t level_sum = 0;
    for (int level = 0; level < levels; level++)
        level_sum += (uint64_t)level * counts[level];
    double per_pixel = 1 / (double)pixels, mean = (double)level_sum * per_pixel;
    double dark_share = 0, dark_mean = 0, best_variance = 0;
    int best = 0;
    for (int level = 0; level < levels; level++) {
        double share = (double)counts[level] * per_pixel;
        dark_mean *= dark_share;
        dark_share += share;
        double light_share = 1 - dark_share;
        if (dark_share < FLT_EPSILON || light_share < FLT_EPSILON || dark_share > 1.0 - FLT_EPSILON ||
            light_share > 1.0 - FLT_EPSILON)
            continue;
        dark_mean = (dark_mean + level * share) / dark_share;
        double distance = dark_mean - (mean - dark_share * dark_mean) / light_share;
        double variance = dark_share * light_share * distance * distance;
        if (variance > best_variance) {
            best_variance = variance;
            best = level;
        }
    }
    return best;
}

// `thresholds` holds one for each colour channel.
IP_SHARED void ip_step_pixel_16(const ip_task *task, int x, int y, int channels, const int *thresholds) {
    const uint16_t *from = ip_pixel_16(&task->source, x, y, channels);
    for (int c = 0; c < channels; c++)
        ip_pixel_16(&task->target, x, y, channels)[c] =
            ip_is_alpha(c, channels) ? from[c] : (uint16_t)(from[c] > thresholds[c] ? IP_WHITE_16 : 0);
}

IP_SHARED void ip_threshold_16(const ip_task *task, int x, int y, int channels) {
    ip_step_pixel_16(task, x, y, channels, (const int *)task->constants);
}

// Each device first leaves the thresholds in the scratch memory, with this.
IP_SHARED void ip_find_otsu_16(const ip_task *task, int channel) {
    uint64_t pixels = (uint64_t)task->source.shape.width * task->source.shape.height;
    ((int *)task->scratch)[channel] =
        ip_otsu_level(task->measurement + (ptrdiff_t)channel * IP_LEVELS_16, IP_LEVELS_16, pixels);
}

IP_SHARED void ip_otsu_16(const ip_task *task, int x, int y, int channels) {
    ip_step_pixel_16(task, x, y, channels, (const int *)task->scratch);
}

IP_DECLARE_16(threshold);
IP_DECLARE_16(otsu);
IP_DECLARE_VARIANTS(ip_cpu_rows, ip_otsu_rows);
ip_gpu_launcher ip_otsu_launch;

IP_END_C
