// How a picture is sampled and quantised, for every JPEG encoder alike.
#pragma once

#include "codec/jpeg/frame.h"

typedef struct ip_jpeg_coding {
    int across, down;     // luma blocks in an MCU
    int table_count;      // in the file; the last one serves the remaining components too
    int perceptual_scale; // 0 for plain rounding; else one more than libjpeg's percentage for the quality
    uint16_t steps[IP_JPEG_MAX_COMPONENTS][IP_JPEG_BLOCK_AREA]; // by component, in zigzag order
} ip_jpeg_coding;

// Whether imgpipe's own encoders can write it. Only -q keep gives others: 4:1:1, or steps of more than 8 bits.
static inline bool ip_jpeg_coding_is_common(const ip_jpeg_coding *coding) {
    unsigned bits = 0;
    for (int table = 0; table < coding->table_count; table++)
        for (int k = 0; k < IP_JPEG_BLOCK_AREA; k++)
            bits |= coding->steps[table][k];
    return bits <= UINT8_MAX && coding->across <= 2 && coding->down <= 2;
}
