// A scan's entropy-coded data without its stuffed bytes, a cache-sized piece at a time.
#pragma once

#include "codec/jpeg/frame.h"

enum {
    IP_JPEG_SCAN_PIECE = 8 << 10,
    IP_JPEG_SCAN_MARGIN = 2 << 10, // more than the 8 blocks of an MCU can take, at 31 bits a coefficient
};

typedef struct ip_jpeg_scan {
    ip_bytes rest;  // of the file
    bool at_marker; // `rest` starts at the marker that ends this restart interval, or is empty
    uint32_t interval;
    size_t size;
    size_t limit; // an MCU may start at any bit position up to this one
    uint8_t bytes[IP_JPEG_SCAN_PIECE + IP_JPEG_SCAN_MARGIN];
} ip_jpeg_scan;

// It starts zeroed, with its reader at bit 0. The next two move its position, and are false when the data is irregular.
void ip_jpeg_scan_start(ip_jpeg_scan *scan, ip_bytes data);
bool ip_jpeg_scan_slide(ip_jpeg_scan *scan, size_t *position); // for a position past the limit
bool ip_jpeg_scan_restart(ip_jpeg_scan *scan, size_t *position);

// Whether the data held all the bits up to `position`, and the end marker follows.
bool ip_jpeg_scan_ends_at(ip_jpeg_scan *scan, size_t position);

// The same for data that was given without the marker after it.
bool ip_jpeg_scan_is_spent(const ip_jpeg_scan *scan, size_t position);
