// What the segments of a JPEG have declared so far. The parsers of files with one scan and with several build on it.
#pragma once

#include "codec/jpeg/frame.h"
#include "codec/jpeg/segments.h"

enum { IP_MARKER_DRI = 0xdd, IP_JPEG_TABLE_SLOTS = 4 };

typedef struct ip_jpeg_parser {
    const uint8_t *file;
    ip_jpeg_frame *frame;
    const uint8_t *declared; // the frame header's three bytes for each component
    const uint8_t *quantisers[IP_JPEG_TABLE_SLOTS];
    const uint8_t *codes[IP_JPEG_CODE_CLASSES][IP_JPEG_TABLE_SLOTS];
    uint32_t restart_interval; // in MCUs, or 0
    bool progressive, jfif;
    int adobe_transform;
} ip_jpeg_parser;

// Fills in all of the frame that no scan decides. Like the next, it is false for what imgpipe's decoders do not take.
bool ip_jpeg_read_to_first_scan(ip_bytes file, ip_jpeg_frame *frame, ip_jpeg_parser *p, ip_bytes *scan_header);
bool ip_jpeg_read_segment(ip_jpeg_parser *p, int marker, ip_bytes segment);

// The offset of the table that this byte of a scan header names, or 0 when it is missing or unsound.
uint32_t ip_jpeg_selected_codes(const ip_jpeg_parser *p, ip_jpeg_code_class code_class, uint8_t selector);

// A component keeps the quantisers that hold at its first scan.
bool ip_jpeg_fix_quantisers(const ip_jpeg_parser *p, int component);

size_t ip_jpeg_code_table_size(const uint8_t *counts);
