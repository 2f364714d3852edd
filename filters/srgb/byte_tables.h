// A matrix conversion in tables of at most 256 bytes, which AVX-512 looks up in registers.
//
// The 16,385 levels do not fit. So a line for each of 32 stretches of light estimates the level, which is right or one
// too low, and the light at which the next level starts tells which.
#pragma once

#include "color/conversion.h"

enum {
    IP_STRETCHES = 32,
    IP_ESTIMATE_BITS = 4, // after the point
    // A light that has passed the next level's start is nearer to it than this, and no level is 256 less this wide. So
    // the low bytes of the two are enough.
    IP_MOST_PAST_START = 104,
};

// The stretch of a light is the least of (light >> shift) + first over these.
static const struct { int shift, first; } ip_stretch_zones[] = {{6, 0}, {8, 6}, {10, 15}};

typedef struct ip_byte_tables {
    uint8_t light[3][2][IP_CURVE_LEVELS]; // low and high bytes
    uint8_t next_starts[IP_CURVE_LEVELS];
    uint16_t slopes[IP_STRETCHES], bases[IP_STRETCHES];
    int16_t rows[3][4]; // less the identity, so that ProPhoto's fit
    bool usable;        // false unless all numbers fit and every light gives its level
} ip_byte_tables;

// The asset of a matrix step.
typedef struct ip_matrix_asset {
    ip_matrix_conversion matrix;
    ip_byte_tables bytes;
} ip_matrix_asset;

void ip_fill_byte_tables(const ip_matrix_conversion *matrix, ip_byte_tables *tables);
