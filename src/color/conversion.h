// A conversion of RGB to sRGB as tables, and its arithmetic for both devices. Little CMS reduces every profile to one
// of these forms before it converts 8-bit pixels, and this is how it evaluates them.
//
// A pixel is a word: red, green, blue and alpha from the lowest byte up. Alpha stays.
#pragma once

#include "core/portable.h"

IP_BEGIN_C

enum { IP_CURVE_LEVELS = 256 };

typedef enum ip_conversion_form {
    IP_CONVERT_BY_CURVE,  // ip_curve_conversion, which is also gray's form
    IP_CONVERT_BY_MATRIX, // ip_matrix_conversion
    IP_CONVERT_BY_GRID,   // ip_grid_conversion
} ip_conversion_form;

// Each form starts with this.
typedef struct __attribute__((aligned(16))) ip_conversion {
    ip_conversion_form form;
} ip_conversion;

typedef struct ip_curve_conversion {
    ip_conversion head;
    uint8_t levels[IP_CURVE_LEVELS];
} ip_curve_conversion;

enum { IP_LIGHT_BITS = 14, IP_FULL_LIGHT = 1 << IP_LIGHT_BITS };

// From levels to linear light, through a matrix, and back to levels. Numbers have IP_LIGHT_BITS after the point.
typedef struct ip_matrix_conversion {
    ip_conversion head;
    int32_t rows[3][4]; // the fourth is added, and includes the half that rounds
    int32_t light[3][IP_CURVE_LEVELS];
    uint8_t levels[IP_FULL_LIGHT + 16]; // for a light from 0 to IP_FULL_LIGHT; the rest fills a vector
} ip_matrix_conversion;

// The index into `levels` that a row makes of a pixel's three lights.
IP_SHARED int ip_mixed_light(const int32_t *row, int32_t red, int32_t green, int32_t blue) {
    uint32_t sum = (uint32_t)row[3] + (uint32_t)row[0] * (uint32_t)red + (uint32_t)row[1] * (uint32_t)green +
                   (uint32_t)row[2] * (uint32_t)blue;
#ifdef __CUDA_ARCH__
    return __vimin_s32_relu((int32_t)sum >> IP_LIGHT_BITS, IP_FULL_LIGHT);
#else
    return ip_clamp((int32_t)sum >> IP_LIGHT_BITS, 0, IP_FULL_LIGHT);
#endif
}

IP_SHARED uint32_t ip_convert_by_matrix(const ip_matrix_conversion *matrix, uint32_t pixel) {
    int32_t red = matrix->light[0][pixel & 255], green = matrix->light[1][pixel >> 8 & 255],
            blue = matrix->light[2][pixel >> 16 & 255];
    uint32_t result = pixel & 0xFF000000;
    for (int c = 0; c < 3; c++)
        result |= (uint32_t)matrix->levels[ip_mixed_light(matrix->rows[c], red, green, blue)] << 8 * c;
    return result;
}

// A cube of `side` nodes each way, which follow this header; blue changes fastest. A colour is interpolated between
// four of them. With a side of IP_CURVE_LEVELS, each colour has a node of its own.
typedef struct ip_grid_conversion {
    ip_conversion head;
    uint32_t side;
    // For each channel and level: the node before it along that axis, and in the low 16 bits the way to the next.
    uint32_t places[3][IP_CURVE_LEVELS];
} ip_grid_conversion;

// A node has 16 bits for each of red, green and blue, from the lowest up.
IP_SHARED const uint64_t *ip_grid_nodes(const ip_grid_conversion *grid) {
    return (const uint64_t *)(grid + 1);
}

// Puts the longer way first.
IP_SHARED void ip_order_ways(uint32_t *first, uint32_t *second) {
    uint32_t longer = *first > *second ? *first : *second;
    *second = *first > *second ? *second : *first;
    *first = longer;
}

// The corners of the tetrahedron around a colour. The way to corner i + 1 counts `weights[i]` 65536ths.
typedef struct ip_tetrahedron {
    uint32_t corners[4], weights[3];
} ip_tetrahedron;

IP_SHARED ip_tetrahedron ip_tetrahedron_of(const ip_grid_conversion *grid, uint32_t pixel) {
    const uint32_t strides[] = {grid->side * grid->side, grid->side, 1};
    ip_tetrahedron around = {{0, 0, 0, 0}, {0, 0, 0}};
    uint32_t ways[3]; // the weight above the stride, which is 0 where there is no way to go
    for (int c = 0; c < 3; c++) {
        uint32_t place = grid->places[c][pixel >> 8 * c & 255];
        around.corners[0] += (place >> 16) * strides[c];
        ways[c] = place << 16 ? place << 16 | strides[c] : 0;
    }
    ip_order_ways(&ways[0], &ways[1]);
    ip_order_ways(&ways[1], &ways[2]);
    ip_order_ways(&ways[0], &ways[1]);
    for (int i = 0; i < 3; i++) {
        around.corners[i + 1] = around.corners[i] + (ways[i] & 0xFFFF);
        around.weights[i] = ways[i] >> 16;
    }
    return around;
}

enum { IP_GRID_ROUNDING = 0x8001 };

// (first + rest / 65535) / 257, for numbers or vectors. `rest_high` is the signed upper half of `rest`.
#define IP_GRID_LEVEL(first, rest, rest_high)                                                                          \
    (((((first) + (((rest) + (rest_high)) >> 16)) & 0xFFFF) * 65281 + (1U << 23)) >> 24)

IP_SHARED uint32_t ip_convert_by_grid(const ip_grid_conversion *grid, uint32_t pixel) {
    ip_tetrahedron around = ip_tetrahedron_of(grid, pixel);
    uint64_t nodes[4];
    for (int i = 0; i < 4; i++)
        nodes[i] = ip_grid_nodes(grid)[around.corners[i]];
    uint32_t result = pixel & 0xFF000000;
    for (int c = 0; c < 3; c++) {
        uint32_t values[4], rest = IP_GRID_ROUNDING;
        for (int i = 0; i < 4; i++)
            values[i] = (uint16_t)(nodes[i] >> 16 * c);
        for (int i = 0; i < 3; i++)
            rest += (values[i + 1] - values[i]) * around.weights[i];
        result |= IP_GRID_LEVEL(values[0], rest, (uint32_t)((int32_t)rest >> 16)) << 8 * c;
    }
    return result;
}

IP_END_C
