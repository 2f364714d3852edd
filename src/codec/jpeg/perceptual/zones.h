// Quantising one block with dead zones that adapt to it. Every encoder runs this function.
#pragma once

#include "codec/jpeg/forward_dct.h"
#include "codec/jpeg/frame.h"

enum {
    IP_JPEG_ZONE_BITS = 18, // sizes are in steps, with this many fractional bits
    IP_JPEG_HALF_STEP = 1 << (IP_JPEG_ZONE_BITS - 1),
    IP_JPEG_FLATNESS_BITS = 8, // fractional bits of a block's flatness, and of the weights that make it
    IP_JPEG_LAST_COARSE = 5,   // up to here in zigzag order, coefficients are a block's slopes and bends
    IP_JPEG_DEAREST_RUN = 8,   // of zeros; a value after more costs no further bits to speak of
    IP_JPEG_LARGEST_AC = 1023,
};

// For one component. The arrays are in zigzag order.
typedef struct ip_jpeg_zones {
    int32_t scales[IP_JPEG_BLOCK_AREA]; // from the DCT's results to sizes
    int32_t widths[IP_JPEG_BLOCK_AREA]; // a smaller size becomes zero
    int32_t growth[IP_JPEG_BLOCK_AREA]; // of that width, with the block's flatness
    int32_t run_growth;                 // and with each zero before the coefficient
    int32_t rounding;                   // a little under half a step, since smaller values are cheaper
    int32_t coarse_weight, fine_weight, level_weight, flatness;
} ip_jpeg_zones;

// With straight lines between the powers of two.
IP_SHARED int ip_jpeg_log2(int value) {
#ifdef __CUDA_ARCH__
    int whole = 31 - __clz(value);
#else
    int whole = 31 - __builtin_clz((unsigned)value);
#endif
    return ((whole - 1) << IP_JPEG_FLATNESS_BITS) + (value << IP_JPEG_FLATNESS_BITS >> whole);
}

IP_SHARED int ip_jpeg_size_of(int value) {
    return value < 0 ? -value : value;
}

// High for a bright block of slopes and edges, whose faint detail is not missed; low for a dark or textured one.
IP_SHARED int ip_jpeg_flatness_of(const ip_jpeg_zones *zones, const int *block) {
    int coarse = 64, fine = 256; // below these, differences are noise
    IP_JPEG_UNROLL
    for (int k = 1; k < IP_JPEG_BLOCK_AREA; k++) {
        coarse += k <= IP_JPEG_LAST_COARSE ? ip_jpeg_size_of(block[k]) : 0;
        fine += k > IP_JPEG_LAST_COARSE ? ip_jpeg_size_of(block[k]) : 0;
    }
    int level = block[0] >> (13 - IP_JPEG_FLATNESS_BITS); // from -1 for black to 1 for white
    int sum = zones->coarse_weight * ip_jpeg_log2(coarse) + zones->fine_weight * ip_jpeg_log2(fine) +
              zones->level_weight * level;
    return zones->flatness + (sum >> IP_JPEG_FLATNESS_BITS);
}

// `block` holds the DCT's results in zigzag order, and then the values to be coded.
IP_SHARED void ip_jpeg_quantise_in_zones(const ip_jpeg_zones *zones, int *block) {
    int flatness = ip_jpeg_flatness_of(zones, block), narrowest = 2 * IP_JPEG_HALF_STEP - zones->rounding;
    int dc = (ip_jpeg_size_of(block[0]) * zones->scales[0] + IP_JPEG_HALF_STEP) >> IP_JPEG_ZONE_BITS;
    block[0] = block[0] < 0 ? -dc : dc;
    int run_width = 0, run_growth = zones->run_growth;
    IP_JPEG_UNROLL
    for (int k = 1; k < IP_JPEG_BLOCK_AREA; k++) {
        // Scaled first: otherwise a GPU keeps every size since the flatness in a register of its own.
        int scaled = block[k] * zones->scales[k], size = ip_jpeg_size_of(scaled);
        int width = zones->widths[k] + zones->growth[k] * flatness + run_width;
        bool stays = size >= ip_max(width, narrowest);
        int value = stays ? ip_min((size + zones->rounding) >> IP_JPEG_ZONE_BITS, IP_JPEG_LARGEST_AC) : 0;
        block[k] = scaled < 0 ? -value : value;
        run_width = stays ? 0 : ip_min(run_width + run_growth, IP_JPEG_DEAREST_RUN * run_growth);
    }
}
