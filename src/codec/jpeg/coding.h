// How a picture is sampled and quantised: what the encode options come to, for every JPEG encoder alike.
#pragma once

#include "codec/codec.h"
#include "codec/jpeg/frame.h"

IP_BEGIN_C

typedef struct ip_jpeg_coding {
    int across, down;     // luma blocks in an MCU
    int table_count;      // in the file; the last one serves the remaining components too
    int perceptual_scale; // 0 for plain rounding; else one more than libjpeg's percentage for the quality
    uint16_t steps[IP_JPEG_MAX_COMPONENTS][IP_JPEG_BLOCK_AREA]; // by component, in zigzag order
} ip_jpeg_coding;

void ip_jpeg_choose_coding(int channels, const ip_encode_options *options, ip_jpeg_coding *coding);

// Whether imgpipe's own encoders can write it. Only -q keep gives others: 4:1:1, or steps of more than 8 bits.
bool ip_jpeg_coding_is_common(const ip_jpeg_coding *coding);

IP_END_C
