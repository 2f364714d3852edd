// WebP's chunks. libwebp passes over those that the header's flags do not announce, and those that it does not know.
#pragma once

#include "codec/bytes.h"

enum { IP_RIFF_HEADER_SIZE = 12, IP_WEBP_CHUNK_HEAD = 8 };

typedef struct ip_webp_chunk {
    char name[5];
    ip_bytes content;
} ip_webp_chunk;

static inline bool ip_webp_next_chunk(ip_bytes *rest, ip_webp_chunk *found) {
    if (rest->size < IP_WEBP_CHUNK_HEAD || !ip_bytes_hold(*rest, IP_WEBP_CHUNK_HEAD, ip_get_le32(rest->data + 4)))
        return false;
    *found = (ip_webp_chunk){.content = {rest->data + IP_WEBP_CHUNK_HEAD, ip_get_le32(rest->data + 4)}};
    memcpy(found->name, rest->data, 4);
    *rest = ip_bytes_from(*rest, ip_min_size(IP_WEBP_CHUNK_HEAD + ip_round_up(found->content.size, 2), rest->size));
    return true;
}

static inline bool ip_webp_is_remark(const ip_webp_chunk *found) {
    static const char *const KNOWN[] = {"VP8X", "VP8 ", "VP8L", "ALPH", "ANIM", "ANMF", "ICCP", "EXIF", "XMP "};
    for (size_t i = 0; i < IP_COUNT_OF(KNOWN); i++)
        if (strcmp(found->name, KNOWN[i]) == 0)
            return false;
    return true;
}
