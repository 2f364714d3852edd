// What lets one header serve the C compiler and nvcc.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define IP_BEGIN_C extern "C" {
#define IP_END_C }
#else
#define IP_BEGIN_C
#define IP_END_C
#endif

// Arithmetic that both devices run.
#ifdef __CUDACC__
#define IP_SHARED static __host__ __device__ __forceinline__
#else
#define IP_SHARED static inline
#endif

// For loop bodies that must be specialised by a constant argument, such as the channel count.
#define IP_SPECIALISED static inline __attribute__((always_inline))

#define IP_PRINTF(format_index, first_argument) __attribute__((format(printf, format_index, first_argument)))
#define IP_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

IP_SHARED int ip_min(int a, int b) {
    return a < b ? a : b;
}

IP_SHARED int ip_max(int a, int b) {
    return a > b ? a : b;
}

IP_SHARED int ip_clamp(int value, int low, int high) {
    return ip_min(ip_max(value, low), high);
}

IP_SHARED size_t ip_min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

IP_SHARED size_t ip_max_size(size_t a, size_t b) {
    return a > b ? a : b;
}

IP_SHARED size_t ip_divide_up(size_t value, size_t divisor) {
    return (value + divisor - 1) / divisor;
}

IP_SHARED size_t ip_round_up(size_t value, size_t multiple) {
    return ip_divide_up(value, multiple) * multiple;
}

typedef struct ip_bytes {
    const uint8_t *data;
    size_t size;
} ip_bytes;
