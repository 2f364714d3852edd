// The headers of a JPEG that imgpipe's own decoders take: 8-bit and Huffman-coded.
#pragma once

#include "core/portable.h"

IP_BEGIN_C

enum {
    IP_JPEG_MAX_COMPONENTS = 3,
    IP_JPEG_BLOCK_SIDE = 8,
    IP_JPEG_BLOCK_AREA = 64,
    IP_JPEG_MOST_MCU_BLOCKS = 8,
    IP_JPEG_LONGEST_CODE = 16,
    IP_JPEG_MAX_FILE = 1 << 28, // keeps bit positions within 31 bits
};

typedef enum ip_jpeg_color { IP_JPEG_GRAY, IP_JPEG_YCBCR, IP_JPEG_RGB } ip_jpeg_color;
typedef enum ip_jpeg_code_class { IP_JPEG_DC, IP_JPEG_AC, IP_JPEG_CODE_CLASSES } ip_jpeg_code_class;

// Tables stay in the file, and are known by their offset.
typedef struct ip_jpeg_component {
    int across, down;    // blocks in an MCU: 1 or 2, or 4 across for the luma of 4:1:1
    int first_block;     // within an MCU
    int code_pair;       // which of the frame's
    uint32_t quantisers; // at the byte that gives their precision
} ip_jpeg_component;

typedef struct ip_jpeg_frame {
    int width, height;
    ip_jpeg_color color;
    int component_count;
    ip_jpeg_component components[IP_JPEG_MAX_COMPONENTS];
    int code_pair_count;                                               // no two have the same codes
    uint32_t code_pairs[IP_JPEG_MAX_COMPONENTS][IP_JPEG_CODE_CLASSES]; // at the 16 counts, which the symbols follow
    uint32_t mcus_across, mcus_down, blocks_per_mcu;
    uint32_t mcus_per_interval, interval_count; // a scan without restart markers is one interval
    uint32_t scan_offset, file_size;
} ip_jpeg_frame;

// For a sequential file with all components in one scan. False for any other, and for any header at which libjpeg-turbo
// would fail.
bool ip_jpeg_parse_frame(ip_bytes file, ip_jpeg_frame *frame);

// Both point at a table's 16 counts.
bool ip_jpeg_same_codes(const uint8_t *a, const uint8_t *b);

IP_SHARED uint32_t ip_jpeg_mcu_count(const ip_jpeg_frame *frame) {
    return frame->mcus_across * frame->mcus_down;
}

IP_SHARED uint32_t ip_jpeg_block_count(const ip_jpeg_frame *frame) {
    return ip_jpeg_mcu_count(frame) * frame->blocks_per_mcu;
}

// The component that the block at this place in an MCU belongs to.
IP_SHARED int ip_jpeg_component_at(const ip_jpeg_frame *frame, int block) {
    int component = frame->component_count - 1;
    while (block < frame->components[component].first_block)
        component--;
    return component;
}

IP_END_C
