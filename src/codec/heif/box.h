// Walking the boxes of HEIC and AVIF.
#pragma once

#include "codec/bytes.h"

enum { IP_BOX_VERSION_SIZE = 4, IP_BOX_TO_THE_END = 0 };

typedef struct ip_box {
    ip_bytes whole, content;
} ip_box;

static inline bool ip_next_box(ip_bytes *rest, ip_box *found) {
    enum { BOX_HEAD = 8, LARGE_BOX_HEAD = 16, LARGE = 1 };
    if (rest->size < BOX_HEAD)
        return false;
    uint64_t size = ip_get_be32(rest->data), head = BOX_HEAD;
    if (size == LARGE && rest->size >= LARGE_BOX_HEAD) {
        size = (uint64_t)ip_get_be32(rest->data + 8) << 32 | ip_get_be32(rest->data + 12);
        head = LARGE_BOX_HEAD;
    } else if (size == IP_BOX_TO_THE_END) {
        size = rest->size;
    }
    if (size < head || size > rest->size)
        return false;
    *found = (ip_box){{rest->data, size}, {rest->data + head, size - head}};
    *rest = ip_bytes_from(*rest, size);
    return true;
}

static inline bool ip_box_is(ip_box found, const char *type) {
    return ip_bytes_match(found.whole, 4, ip_bytes_of(type));
}

// Empty when there is none.
static inline ip_bytes ip_box_content(ip_bytes rest, const char *type) {
    for (ip_box found; ip_next_box(&rest, &found);)
        if (ip_box_is(found, type))
            return found.content;
    return (ip_bytes){0};
}

static inline ip_bytes ip_box_after_version(ip_bytes content) {
    return content.size < IP_BOX_VERSION_SIZE ? (ip_bytes){0} : ip_bytes_from(content, IP_BOX_VERSION_SIZE);
}

// Those of the `meta` box among these.
static inline ip_bytes ip_heif_children(ip_bytes boxes) {
    return ip_box_after_version(ip_box_content(boxes, "meta"));
}

static inline ip_bytes ip_heif_properties(ip_bytes children) {
    return ip_box_content(ip_box_content(children, "iprp"), "ipco");
}

// Of the boxes at the top, those that a still picture needs.
static inline bool ip_heif_holds_picture(ip_box found) {
    return ip_box_is(found, "ftyp") || ip_box_is(found, "meta") || ip_box_is(found, "mdat");
}

// Of the properties, a description or a time.
static inline bool ip_heif_is_remark(ip_box found) {
    return ip_box_is(found, "udes") || ip_box_is(found, "altt") || ip_box_is(found, "crtt") || ip_box_is(found, "mdft");
}
