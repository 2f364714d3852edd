// Photoshop's resources, as a JPEG's APP13 segment and a TIFF's tag hold them.
#pragma once

#include "codec/bytes.h"
#include "codec/codec.h"

// A thumbnail shows the picture as it was, so it is blanked and given a number that means nothing.
static inline void ip_blank_photoshop_thumbnails(uint8_t *resources, size_t size) {
    enum { ID_AT = 4, SIZE_AT = 8, DATA_AT = 12 };
    const ip_bytes all = {resources, size};
    const ip_bytes starts[] = {IP_LITERAL("8BIM\x04\x09\0\0"), IP_LITERAL("8BIM\x04\x0c\0\0")};
    for (size_t i = 0; i < IP_COUNT_OF(starts); i++) {
        size_t at = ip_bytes_find(all, 0, starts[i]);
        if (size - at < DATA_AT)
            continue;
        ip_put_be16(resources + at + ID_AT, 0);
        memset(resources + at + DATA_AT, 0, ip_min_size(ip_get_be32(resources + at + SIZE_AT), size - at - DATA_AT));
    }
}

// Each axis has its dots an inch in 16.16 bits, and two units to show that in.
static inline void ip_state_photoshop_dpi(uint8_t *resources, size_t size, int dpi) {
    enum { AXIS_SIZE = 8, INCHES = 1 };
    ip_bytes start = IP_LITERAL("8BIM\x03\xed\0\0\0\0\0\x10");
    size_t at = ip_bytes_find((ip_bytes){resources, size}, 0, start) + start.size;
    for (int axis = 0; axis < 2 && at + AXIS_SIZE <= size; axis++, at += AXIS_SIZE)
        ip_put_be16(ip_put_be32(resources + at, (uint32_t)dpi << 16), INCHES);
}

// Makes a copy of the resources true of an output.
static inline void ip_restate_photoshop(uint8_t *resources, size_t size, const ip_metadata *output) {
    ip_blank_photoshop_thumbnails(resources, size);
    if (output->dpi_was_given)
        ip_state_photoshop_dpi(resources, size, (int)output->dpi_x);
}
