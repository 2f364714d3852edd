// Photoshop's resources, as a JPEG's APP13 segment and a TIFF's tag hold them.
#pragma once

#include "codec/bytes.h"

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
