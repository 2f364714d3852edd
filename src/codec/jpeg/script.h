// The scans of a JPEG that has several: a progressive one, or a sequential one whose components come apart.
#pragma once

#include "codec/jpeg/frame.h"

IP_BEGIN_C

enum { IP_JPEG_MOST_SCANS = 64 };

typedef enum ip_jpeg_scan_kind {
    IP_SCAN_SEQUENTIAL,
    IP_SCAN_FIRST_DC,
    IP_SCAN_REFINING_DC,
    IP_SCAN_FIRST_AC,
    IP_SCAN_REFINING_AC,
} ip_jpeg_scan_kind;

// A component's part in a scan.
typedef struct ip_jpeg_scan_member {
    uint8_t blocks, first_block;          // in an MCU; it has none when the scan is not about it
    uint32_t codes[IP_JPEG_CODE_CLASSES]; // as in a frame, or 0 where the scan needs none
} ip_jpeg_scan_member;

// With one component, an MCU is one block, and only those that the picture reaches are coded.
typedef struct ip_jpeg_scan_header {
    ip_jpeg_scan_kind kind;
    uint8_t first, last; // the band of AC coefficients, in zigzag order; both are 0 when there is none
    uint8_t shift;       // the lowest bit that it brings
    uint8_t component;   // the first of them
    ip_jpeg_scan_member members[IP_JPEG_MAX_COMPONENTS];
    uint32_t mcus_across, mcus_down, blocks_per_mcu;
    uint32_t mcus_per_interval, interval_count;
    uint32_t begin, end; // of its entropy-coded data in the file; a marker follows
} ip_jpeg_scan_header;

typedef struct ip_jpeg_script {
    int count;
    ip_jpeg_scan_header scans[IP_JPEG_MOST_SCANS];
} ip_jpeg_script;

// False for any other kind of file, for any at whose markers libjpeg-turbo would fail or warn after the first scan has
// begun, and for any whose blocks it would smooth. The frame gets no codes and no intervals.
bool ip_jpeg_parse_script(ip_bytes file, ip_jpeg_frame *frame, ip_jpeg_script *script);

IP_SHARED uint32_t ip_jpeg_scan_blocks(const ip_jpeg_scan_header *scan) {
    return scan->mcus_across * scan->mcus_down * scan->blocks_per_mcu;
}

// A bit for each AC coefficient that the scan is about.
IP_SHARED uint64_t ip_jpeg_band(const ip_jpeg_scan_header *scan) {
    return (UINT64_MAX >> (IP_JPEG_BLOCK_AREA - 1 - scan->last)) >> scan->first << scan->first & ~(uint64_t)1;
}

// The component that the block at this place in an MCU belongs to.
IP_SHARED int ip_jpeg_scan_component_at(const ip_jpeg_scan_header *scan, uint32_t block) {
    int component = 0;
    while (block >= (uint32_t)scan->members[component].first_block + scan->members[component].blocks)
        component++;
    return component;
}

IP_END_C
