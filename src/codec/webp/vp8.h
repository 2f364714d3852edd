// The header of the VP8 key frame in a lossy WebP, as RFC 6386 lays it out. Where libwebp reads it otherwise, this
// follows libwebp.
#pragma once

#include "core/portable.h"

IP_BEGIN_C

enum {
    IP_VP8_SEGMENTS = 4,
    IP_VP8_MOST_PARTITIONS = 8,
    IP_VP8_BANDS = 8,
    IP_VP8_CONTEXTS = 3,
    IP_VP8_TOKEN_NODES = 11,
    IP_VP8_SMALL_MODES = 10,
    IP_VP8_QUANTISERS = 128,
};

// A macroblock that is predicted as a whole has the DC coefficients of its luma in a block of their own.
typedef enum ip_vp8_block_kind {
    IP_VP8_LUMA_WITHOUT_DC,
    IP_VP8_LUMA_DC,
    IP_VP8_CHROMA,
    IP_VP8_LUMA,
    IP_VP8_BLOCK_KINDS,
} ip_vp8_block_kind;

// For each node of the tree of tokens, the chance of a 0, in 256.
typedef struct ip_vp8_token_chances {
    uint8_t of[IP_VP8_BLOCK_KINDS][IP_VP8_BANDS][IP_VP8_CONTEXTS][IP_VP8_TOKEN_NODES];
} ip_vp8_token_chances;

// Where the arithmetic decoder of a partition stands. Bits count from the start of the frame.
typedef struct ip_vp8_partition {
    uint32_t next_bit, end_bit; // `value` holds the eight bits before the first
    uint32_t value, range;
} ip_vp8_partition;

// The loop filter's thresholds. An `edge_limit` of 0 turns it off.
typedef struct ip_vp8_filter {
    uint8_t edge_limit, inner_limit, variance_limit;
} ip_vp8_filter;

typedef struct ip_vp8_segment {
    uint16_t steps[IP_VP8_BLOCK_KINDS][2]; // for DC and for AC
    ip_vp8_filter filters[2];              // for a macroblock that is predicted as a whole, and by 4x4 blocks
} ip_vp8_segment;

typedef struct ip_vp8_frame {
    int width, height;
    int mean_quantiser; // of the segments, from 0 to 127
    bool has_segment_map, has_skips, has_simple_filter;
    uint8_t segment_chances[IP_VP8_SEGMENTS - 1], skip_chance;
    ip_vp8_segment segments[IP_VP8_SEGMENTS];
    ip_vp8_token_chances token_chances;
    ip_vp8_partition modes, tokens[IP_VP8_MOST_PARTITIONS];
    int partition_count; // of tokens; rows of macroblocks take them in turn
} ip_vp8_frame;

// For both, `bytes` is the content of a "VP8 " chunk. The first is false for a frame that is irregular. The second
// gives the mean quantiser of any frame, and reads no further than that.
bool ip_vp8_parse_frame(ip_bytes bytes, ip_vp8_frame *frame);
int ip_vp8_quantiser(ip_bytes bytes);

// The standard's tables. The last is for the mode of a 4x4 block, by those above it and to its left.
extern const ip_vp8_token_chances IP_VP8_USUAL_TOKEN_CHANCES, IP_VP8_CHANCES_OF_KEEPING;
extern const uint16_t IP_VP8_DC_STEPS[IP_VP8_QUANTISERS], IP_VP8_AC_STEPS[IP_VP8_QUANTISERS];
extern const uint8_t IP_VP8_MODE_CHANCES[IP_VP8_SMALL_MODES][IP_VP8_SMALL_MODES][IP_VP8_SMALL_MODES - 1];

IP_END_C
