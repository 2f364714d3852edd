// JPEG's markers, and a walk over them that finds what libjpeg finds.
#pragma once

#include "codec/bytes.h"

enum {
    IP_MARKER_SOF0 = 0xc0,
    IP_MARKER_DHT = 0xc4,
    IP_MARKER_RST0 = 0xd0,
    IP_MARKER_SOI = 0xd8,
    IP_MARKER_EOI = 0xd9,
    IP_MARKER_SOS = 0xda,
    IP_MARKER_DQT = 0xdb,
    IP_MARKER_APP0 = 0xe0,
    IP_MARKER_APP1 = 0xe1,
    IP_MARKER_APP2 = 0xe2,
    IP_MARKER_APP13 = 0xed,
    IP_MARKER_APP15 = 0xef,
    IP_MARKER_COM = 0xfe,
};

enum {
    IP_JPEG_MAX_SIDE = 65500, // libjpeg's limit
    IP_JPEG_MAX_PAYLOAD = 65533,
    IP_JPEG_MAX_ICC_PIECES = 255,
};

// What application segments start with. Each piece of a profile then gives its number, from 1, and their count.
#define IP_JFIF_PREFIX IP_LITERAL("JFIF\0")
#define IP_EXIF_PREFIX IP_LITERAL("Exif\0\0")
#define IP_XMP_PREFIX IP_LITERAL("http://ns.adobe.com/xap/1.0/\0")
#define IP_ICC_PREFIX IP_LITERAL("ICC_PROFILE\0")

typedef struct ip_segment {
    int marker;
    ip_bytes payload;
} ip_segment;

// Takes the next segment off `rest`, passing over stray bytes, entropy-coded data and restart markers. False when the
// data ends first.
bool ip_jpeg_next_segment(ip_bytes *rest, ip_segment *segment);

static inline bool ip_jpeg_is_frame_header(int marker) {
    return (marker & 0xf0) == IP_MARKER_SOF0 && (marker == IP_MARKER_SOF0 || (marker & 3) != 0);
}

typedef enum ip_segment_kind {
    IP_SEGMENT_STORES, // how the pixels are stored, or a preview of them
    IP_SEGMENT_JFIF,
    IP_SEGMENT_EXIF,
    IP_SEGMENT_XMP,
    IP_SEGMENT_ICC,
    IP_SEGMENT_INDEX,    // of the pictures that follow this one
    IP_SEGMENT_FLASHPIX, // a preview, and on some cameras a sound
    IP_SEGMENT_BOXES,    // content credentials or JPEG XT's layers, which are bound to these very scans
    IP_SEGMENT_REMARK,   // any other application's, or a comment: a JPEG takes it over as it is
} ip_segment_kind;

ip_segment_kind ip_jpeg_kind_of(ip_segment segment);

// Finds the first whole JPEG among other data.
bool ip_jpeg_find_picture(ip_bytes data, ip_bytes *picture);
