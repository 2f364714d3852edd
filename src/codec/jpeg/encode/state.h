// What the parts of the encoder share.
#pragma once

#include "codec/jpeg/perceptual/zones.h"
#include "core/image.h"
#include "core/isa.h"

enum {
    IP_JPEG_LARGEST_SIZE = 11,                     // of a DC difference, in bits
    IP_JPEG_VALUE_CLASSES = 32,                    // twice the size, plus one when negative
    IP_JPEG_DC_CODES = 16 * IP_JPEG_VALUE_CLASSES, // those of AC come first, by run and class
    IP_JPEG_TABLE_CODES = IP_JPEG_DC_CODES + IP_JPEG_VALUE_CLASSES,
    IP_JPEG_MOST_BLOCK_BYTES = 208 // 23 bits for the DC difference, and 26 for each AC coefficient
};

// Within a class a value's bits are linear in it, so a code with its value is `base` plus the value.
typedef struct ip_jpeg_code {
    int32_t base;
    uint32_t length;
} ip_jpeg_code;

// Rounded division: add `half`, then take the high words of two products. By the place in a block, row by row.
typedef struct ip_jpeg_divisors {
    uint16_t half[IP_JPEG_BLOCK_AREA], reciprocal[IP_JPEG_BLOCK_AREA], scale[IP_JPEG_BLOCK_AREA];
} ip_jpeg_divisors;

// A value that waits for its code, until all have been counted.
typedef struct ip_jpeg_token {
    uint16_t code; // an index into the encoder's
    int16_t value;
} ip_jpeg_token;

typedef struct ip_jpeg_bit_writer {
    uint8_t *next;
    uint64_t bits, count; // the lowest `count` of them are not yet before `next`
} ip_jpeg_bit_writer;

typedef struct ip_jpeg_encoder {
    ip_image image;
    int across, down; // luma blocks in an MCU
    int mcus_across;
    ip_jpeg_divisors divisors[IP_JPEG_MAX_COMPONENTS];
    const ip_jpeg_zones *zones;                  // by component, in the place of the divisors; or NULL
    ip_jpeg_code codes[2 * IP_JPEG_TABLE_CODES]; // luma, then chroma
    uint8_t classes[2 << IP_JPEG_LARGEST_SIZE];  // by value, with zero in the middle
    uint8_t *planes[IP_JPEG_MAX_COMPONENTS];     // the samples of one row of MCUs
    size_t stride;
    int dc[IP_JPEG_MAX_COMPONENTS];
    ip_jpeg_bit_writer writer; // into a row of MCUs' bytes before stuffing
    ip_jpeg_token *tokens;     // where the next one goes, when they take the place of the bits
} ip_jpeg_encoder;

typedef void ip_jpeg_row_step(ip_jpeg_encoder *encoder, int mcu_row);

typedef void ip_jpeg_token_step(ip_jpeg_encoder *encoder, const ip_jpeg_token *tokens, size_t count);

ip_jpeg_row_step ip_jpeg_make_samples_v3, ip_jpeg_make_samples_v4;
ip_jpeg_row_step ip_jpeg_write_mcus_v3, ip_jpeg_write_mcus_v4;
ip_jpeg_token_step ip_jpeg_write_tokens_v3, ip_jpeg_write_tokens_v4;
