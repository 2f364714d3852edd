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

// A comment, Photoshop's resources with their IPTC record, or a piece of extended XMP.
bool ip_jpeg_is_remark(ip_segment segment);

// Whether a multi-picture index, the payload of an APP2 segment of `file`, lists a picture in its own right: one that
// is neither a preview nor a gain map of the first.
bool ip_jpeg_lists_more_pictures(ip_bytes file, ip_bytes payload);
