#include "codec/jpeg/segments.h"

#include "codec/metadata/directory.h"

bool ip_jpeg_next_segment(ip_bytes *rest, ip_segment *segment) {
    const uint8_t *at = rest->data;
    const uint8_t *end = at + rest->size;
    int marker = 0;
    // A stuffed zero, TEM, a restart marker or a fill byte starts no segment.
    while (marker <= 1 || marker == 0xff || (marker >= IP_MARKER_RST0 && marker < IP_MARKER_SOI)) {
        at = memchr(at, 0xff, (size_t)(end - at));
        if (!at || ++at == end)
            return false;
        marker = *at;
    }
    *rest = (ip_bytes){at + 1, (size_t)(end - at - 1)};
    *segment = (ip_segment){marker, {rest->data, 0}};
    if (marker == IP_MARKER_SOI || marker == IP_MARKER_EOI)
        return true;
    size_t length = rest->size < 2 ? 2 : ip_max_size(ip_get_be16(rest->data), 2);
    if (length > rest->size)
        return false;
    segment->payload = (ip_bytes){rest->data + 2, length - 2};
    *rest = ip_bytes_from(*rest, length);
    return true;
}

bool ip_jpeg_is_remark(ip_segment segment) {
    return segment.marker == IP_MARKER_COM || segment.marker == IP_MARKER_APP13 ||
           (segment.marker == IP_MARKER_APP1 &&
            ip_bytes_match(segment.payload, 0, IP_LITERAL("http://ns.adobe.com/xmp/extension/")));
}

// Adobe's and Google's, Apple's, and ISO 21496's.
static bool is_gain_map(ip_bytes picture) {
    enum { SEARCHED = 8192 };
    picture.size = ip_min_size(picture.size, SEARCHED);
    return ip_bytes_contain(picture, IP_LITERAL("hdrgm")) || ip_bytes_contain(picture, IP_LITERAL("hdrgainmap")) ||
           ip_bytes_contain(picture, IP_LITERAL("iso:ts:21496"));
}

bool ip_jpeg_lists_more_pictures(ip_bytes file, ip_bytes payload) {
    enum { TAG_PICTURES = 45058, RECORD_SIZE = 16, PREVIEW_CLASS = 1, GAIN_MAP_CLASS = 5, MOST_EXAMINED = 16 };
    ip_bytes prefix = IP_LITERAL("MPF\0");
    ip_directory index;
    ip_entry pictures;
    if (!ip_bytes_match(payload, 0, prefix) || !ip_directory_first(ip_bytes_from(payload, prefix.size), &index) ||
        !ip_directory_find(&index, TAG_PICTURES, &pictures))
        return false;
    for (size_t i = 1; i < ip_min_size(pictures.value_size / RECORD_SIZE, MOST_EXAMINED); i++) {
        size_t record = pictures.value_at + i * RECORD_SIZE;
        uint32_t picture_class = ip_directory_get(&index, record, 4) >> 16 & 0xff;
        size_t start = (size_t)(index.block.data - file.data) + ip_directory_get(&index, record + 8, 4);
        if (picture_class != PREVIEW_CLASS && picture_class != GAIN_MAP_CLASS &&
            ip_bytes_match(file, start, IP_LITERAL("\xff\xd8")) && !is_gain_map(ip_bytes_from(file, start)))
            return true;
    }
    return false;
}
