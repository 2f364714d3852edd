#pragma once

#include "shared/table.h"

#include <float.h>

IP_BEGIN_C

// The level that best separates a histogram into two classes, by the variance between them. Which of several equally
// good levels wins depends on rounding, so this keeps OpenCV's running mean and its order of operations.
IP_SHARED int ip_otsu_level(const uint64_t *counts, uint64_t pixels) {
    uint64_t level_sum = 0;
    for (int level = 0; level < IP_LEVELS; level++)
        level_sum += (uint64_t)level * counts[level];
    double per_pixel = 1 / (double)pixels, mean = (double)level_sum * per_pixel;
    double dark_share = 0, dark_mean = 0, best_variance = 0;
    int best = 0;
    for (int level = 0; level < IP_LEVELS; level++) {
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

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_otsu_rows);
ip_gpu_launcher ip_otsu_launch;

IP_END_C
