// An operation on 16-bit images that is one scalar function, which both devices compile. filters/depth is an example.
//
//     IP_SHARED void ip_NAME_16(const ip_task *task, int x, int y, int channels) {...}    in NAME.h
//     IP_DECLARE_16(NAME);
//     IP_DEFINE_ROWS_16(NAME)                                                             in cpu.c
//     IP_DEFINE_LAUNCH_16(NAME)                                                           in kernels/NAME.cu
//     static const ip_operation operation = {"NAME", IP_KIND_POINT, IP_LOOPS_16(NAME)};   in stage.c
//
// The function writes pixel (x, y) of the target. `channels` are the source's, as a constant.
#pragma once

#include "pipeline/stage.h"

#include <string.h>

enum { IP_WHITE_16 = UINT16_MAX };

// What an 8-bit level, such as a typed colour's, is in 16 bits.
IP_SHARED int ip_widened(int level) {
    return level * 257;
}

IP_SHARED uint16_t *ip_pixel_16(const ip_image *image, int x, int y, int channels) {
    return ip_row_16(image, y) + (ptrdiff_t)x * channels;
}

IP_SHARED bool ip_is_alpha(int channel, int channels) {
    return channel == ip_color_channels(channels);
}

IP_SHARED uint32_t ip_float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

#define IP_DECLARE_16(name)                                                                                            \
    IP_DECLARE_VARIANTS(ip_cpu_rows, ip_##name##_16_rows);                                                             \
    ip_gpu_launcher ip_##name##_16_launch

#define IP_LOOPS_16(name) IP_VARIANTS(ip_##name##_16_rows), IP_GPU(ip_##name##_16_launch)

// clang-format off
#define IP_DEFINE_LOOP_16(name)                                                                                        \
    IP_SPECIALISED void name##_rows_of(ip_task task, int first, int end, int channels) {                               \
        for (int y = first; y < end; y++) {                                                                            \
            _Pragma("GCC ivdep")                                                                                       \
            for (int x = 0; x < task.target.shape.width; x++)                                                          \
                ip_##name##_16(&task, x, y, channels);                                                                 \
        }                                                                                                              \
    }                                                                                                                  \
    static __attribute__((flatten)) void name##_loop(const ip_task *task, int first, int end) {                        \
        IP_WITH_CHANNELS(task->source.shape.channels, name##_rows_of, *task, first, end);                              \
    }

#define IP_DEFINE_ROWS_16(name)                                                                                        \
    IP_DEFINE_LOOP_16(name)                                                                                            \
    void IP_VARIANT(ip_##name##_16_rows)(const ip_task *task, int first, int end) {                                    \
        name##_loop(task, first, end);                                                                                 \
    }
// clang-format on
