// An operation that is one scalar function of a pixel, which both devices compile. filters/saturation is an example.
//
//     IP_SHARED ip_pixel ip_NAME_pixel(ip_pixel pixel, Constants constants) {...}    in NAME.h
//     IP_DECLARE_PIXEL_MAP(NAME, Constants, IP_ANY_CHANNELS)
//     IP_DEFINE_PIXEL_ROWS(NAME)                                                     in cpu.c
//     IP_DEFINE_PIXEL_LAUNCH(NAME)                                                   in kernels/NAME.cu
//     static const ip_pixel_map map = IP_PIXEL_MAP(NAME);                            in stage.c
//
// The compiler vectorises a function without loops, calls or a division of integers by a variable. GCC gives up where
// floats depend on a choice other than ip_min, ip_max or ip_clamp; -fopt-info-vec tells. A stage may also write its
// ip_NAME_rows with vectors, as flatten does.
#pragma once

#include "shared/pixel_16.h"

IP_BEGIN_C

// Levels from 0 to 255, in a result too. Gray comes as three equal colours and is taken from red. A pixel without alpha
// comes opaque.
typedef struct ip_pixel {
    int red, green, blue, alpha;
} ip_pixel;

// The same float as `/` gives, for a divisor from 1 to 255. The GPU's general division takes several times as long.
IP_SHARED float ip_divided(float dividend, int divisor) {
#ifdef __CUDA_ARCH__
    float reciprocal = __fdividef(1, (float)divisor), estimate = dividend * reciprocal;
    return fmaf(fmaf(-estimate, (float)divisor, dividend), reciprocal, estimate);
#else
    return dividend / (float)divisor;
#endif
}

// A map's channels are four hexadecimal digits: the target's count for a source of 1, 2, 3 and 4. With 0, such an image
// passes through.
enum { IP_ANY_CHANNELS = 0x1234, IP_ONLY_IN_COLOR = 0x0034 };

#define IP_MAPPED_CHANNELS(channels, source) ((channels) >> 4 * (IP_MAX_CHANNELS - (source)) & 15)

#define IP_DECLARE_PIXEL_MAP_OF_KIND(name, Constants, channels, kind)                                                  \
    typedef Constants ip_##name##_constants;                                                                           \
    enum { ip_##name##_channels = (channels), ip_##name##_kind = (kind) };                                             \
    IP_BEGIN_C                                                                                                         \
    IP_DECLARE_VARIANTS(ip_cpu_rows, ip_##name##_rows);                                                                \
    ip_gpu_launcher ip_##name##_launch;                                                                                \
    IP_END_C                                                                                                           \
    IP_SHARED ip_##name##_constants ip_##name##_constants_of(const ip_task *task)

#define IP_DECLARE_PIXEL_MAP(name, Constants, channels)                                                                \
    IP_DECLARE_PIXEL_MAP_OF_KIND(name, Constants, channels, IP_KIND_POINT) {                                           \
        return *(const ip_##name##_constants *)task->constants;                                                        \
    }

// For a map that follows a measuring step. Each thread first derives the pixels' constants from the planner's, with
//     IP_SHARED Constants ip_NAME_measured(Constants planned, const uint64_t *measurement, ip_shape source)
#define IP_DECLARE_MEASURED_PIXEL_MAP(name, Constants, channels)                                                       \
    IP_DECLARE_PIXEL_MAP_OF_KIND(name, Constants, channels, IP_KIND_FROM_MEASUREMENT) {                                \
        return ip_##name##_measured(*(const ip_##name##_constants *)task->constants, task->measurement,                \
                                    task->source.shape);                                                               \
    }

typedef struct ip_pixel_map {
    ip_operation operation;
    int channels;
    size_t constants_size;
    ip_operation operation_16; // for a stage that takes 16 bits; see pixel_16.h
} ip_pixel_map;

// clang-format off
#define IP_PIXEL_MAP_CALLED(label, name)                                                                               \
    {{label, (ip_kind)ip_##name##_kind, IP_VARIANTS(ip_##name##_rows), IP_GPU(ip_##name##_launch)},                    \
     ip_##name##_channels, sizeof(ip_##name##_constants)}
#define IP_PIXEL_MAP_WITH_16(label, name)                                                                              \
    {{label, IP_KIND_POINT, IP_VARIANTS(ip_##name##_rows), IP_GPU(ip_##name##_launch)},                                \
     ip_##name##_channels, sizeof(ip_##name##_constants), {label, IP_KIND_POINT, IP_LOOPS_16(name)}}
// clang-format on
#define IP_PIXEL_MAP(name) IP_PIXEL_MAP_CALLED(#name, name)

// Adds nothing for an image that passes through.
bool ip_add_pixel_map(ip_planner *planner, const ip_pixel_map *map, const void *constants, ip_error *error);

IP_END_C
