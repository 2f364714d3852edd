#pragma once

#include "saturation/saturation.h"
#include "shared/measure/moments.h"

typedef struct ip_contrast {
    float factor, mean;
} ip_contrast;

IP_SHARED ip_contrast ip_contrast_measured(ip_contrast planned, const uint64_t *moments, ip_shape source) {
    (void)source;
    planned.mean = (float)(int)((double)moments[IP_MOMENTS_SUM] / (double)moments[IP_MOMENTS_COUNT] + 0.5);
    return planned;
}

IP_SHARED ip_pixel ip_contrast_pixel(ip_pixel pixel, ip_contrast contrast) {
    pixel.red = ip_saturated(pixel.red, contrast.mean, contrast.factor);
    pixel.green = ip_saturated(pixel.green, contrast.mean, contrast.factor);
    pixel.blue = ip_saturated(pixel.blue, contrast.mean, contrast.factor);
    return pixel;
}

IP_DECLARE_MEASURED_PIXEL_MAP(contrast, ip_contrast, IP_ANY_CHANNELS)
