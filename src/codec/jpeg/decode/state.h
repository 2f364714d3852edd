// What the parts of the decoder share.
#pragma once

#include "codec/jpeg/decode/codes.h"
#include "codec/jpeg/decode/progression.h"
#include "core/image.h"
#include "core/isa.h"

typedef struct ip_jpeg_decoder ip_jpeg_decoder;

enum {
    IP_JPEG_MOST_LANES = 4,
    IP_JPEG_GROUP_WORDS = IP_JPEG_MOST_LANES * IP_JPEG_BLOCK_AREA,
    IP_JPEG_COLUMN_STEP = 64, // the pixels that the widest vector converts
};

// A component's samples in the last two rows of MCUs, which take turns.
typedef struct ip_jpeg_plane {
    uint8_t *samples;
    size_t stride;
    int row_mask;
} ip_jpeg_plane;

static inline uint8_t *ip_jpeg_plane_row(const ip_jpeg_plane *plane, int row) {
    return plane->samples + (size_t)(row & plane->row_mask) * plane->stride;
}

// One block of a chunk, which is as many MCUs as a vector has lanes.
typedef struct ip_jpeg_slot {
    const ip_jpeg_codes *codes;
    uint16_t *coefficients;
    uint16_t *dc;
} ip_jpeg_slot;

typedef struct ip_jpeg_routines {
    void (*prepare)(ip_jpeg_decoder *decoder, const uint8_t *file);
    bool (*decode_mcu_row)(ip_jpeg_decoder *decoder, int mcu_row, bool wanted);
    void (*convert_row)(const ip_jpeg_decoder *decoder, int y, uint8_t *pixels, int channels);
} ip_jpeg_routines;

struct ip_jpeg_decoder {
    _Alignas(IP_ALIGNMENT) uint16_t coefficients[IP_JPEG_MOST_MCU_BLOCKS * IP_JPEG_GROUP_WORDS];
    uint16_t quantisers[IP_JPEG_MAX_COMPONENTS][IP_JPEG_GROUP_WORDS]; // laid out like the coefficients
    uint8_t places[256];
    _Alignas(IP_ALIGNMENT) union { // what takes a block from zigzag order to those places
        uint16_t indices[IP_JPEG_BLOCK_AREA];
        uint8_t shuffles[IP_JPEG_BLOCK_SIDE][2 * IP_JPEG_BLOCK_AREA]; // of each eight coefficients
    } from_zigzag;
    ip_jpeg_slot slots[IP_JPEG_MOST_LANES * IP_JPEG_MOST_MCU_BLOCKS];

    const ip_jpeg_routines *routines;
    ip_jpeg_frame frame;
    int chroma_across, chroma_down; // pixels to a chroma sample
    int left, right;                // the pixels to make; `left` is a multiple of 16
    uint32_t first_mcu, end_mcu;    // of each row, that these need
    ip_jpeg_plane planes[IP_JPEG_MAX_COMPONENTS];
    uint16_t *chroma_sums[2]; // a row of each, with room on both sides

    bool irregular;
    int next_row, next_mcu_row;
    ip_jpeg_progression *progression; // or NULL, and then the rest is about the only scan
    const ip_jpeg_codes *codes;
    uint32_t mcus_to_restart;
    uint16_t dc[IP_JPEG_MAX_COMPONENTS];
    size_t position; // in the scan's bytes, in bits
    ip_jpeg_scan scan;
};

void ip_jpeg_prepare_v3(ip_jpeg_decoder *decoder, const uint8_t *file);
void ip_jpeg_prepare_v4(ip_jpeg_decoder *decoder, const uint8_t *file);
bool ip_jpeg_decode_mcu_row_v3(ip_jpeg_decoder *decoder, int mcu_row, bool wanted);
bool ip_jpeg_decode_mcu_row_v4(ip_jpeg_decoder *decoder, int mcu_row, bool wanted);
void ip_jpeg_convert_row_v3(const ip_jpeg_decoder *decoder, int y, uint8_t *pixels, int channels);
void ip_jpeg_convert_row_v4(const ip_jpeg_decoder *decoder, int y, uint8_t *pixels, int channels);
