// Removing alpha and turning gray into RGB, for the stages that need a certain set of channels.
#pragma once

#include "pipeline/stage.h"

IP_BEGIN_C

// (top * share + bottom * (255 - share)) / 255, rounded, for two samples at once: one in each half of the words.
IP_SHARED uint32_t ip_mix_pairs(uint32_t top, uint32_t bottom, uint32_t share) {
    uint32_t sums = top * share + bottom * (255 - share) + 0x00800080;
    return (sums + (sums >> 8 & 0x00FF00FF)) >> 8 & 0x00FF00FF;
}

// Pixels are words here: red, green, blue and alpha from the lowest byte up. The result's alpha means nothing.
IP_SHARED uint32_t ip_flattened(uint32_t pixel, uint32_t background) {
    return ip_mix_pairs(pixel & 0x00FF00FF, background & 0x00FF00FF, pixel >> 24) |
           ip_mix_pairs(pixel >> 8 & 255, background >> 8 & 255, pixel >> 24) << 8;
}

// Adds nothing for an image without alpha. Gray stays gray on a gray background, unless `as_rgb` is set.
bool ip_add_flatten(ip_planner *planner, ip_color background, bool as_rgb, ip_error *error);

// Adds nothing for an image in colour. Alpha stays.
bool ip_add_gray_to_rgb(ip_planner *planner, ip_error *error);

// The constant of a flatten step is its background, as a word.
IP_DECLARE_VARIANTS(ip_cpu_rows, ip_flatten_rows);
IP_DECLARE_VARIANTS(ip_cpu_rows, ip_gray_to_rgb_rows);
ip_gpu_launcher ip_flatten_launch, ip_gray_to_rgb_launch;

IP_END_C
