#include "codec/jpeg/segments.h"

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

ip_segment_kind ip_jpeg_kind_of(ip_segment segment) {
    static const struct {
        int application;
        ip_segment_kind kind;
        const char *name;
    } KNOWN[] = {
        {0, IP_SEGMENT_JFIF, "JFIF"},
        {0, IP_SEGMENT_STORES, "JFXX"},
        {0, IP_SEGMENT_STORES, "AVI1"},
        {1, IP_SEGMENT_EXIF, "Exif"},
        {1, IP_SEGMENT_XMP, "http://ns.adobe.com/xap/1.0/"},
        {2, IP_SEGMENT_ICC, "ICC_PROFILE"},
        {2, IP_SEGMENT_INDEX, "MPF"},
        {2, IP_SEGMENT_FLASHPIX, "FPXR"},
        {2, IP_SEGMENT_STORES, "urn:iso:std:iso:ts:21496"}, // announces a gain map
        {8, IP_SEGMENT_STORES, "SPIFF"},
        {11, IP_SEGMENT_BOXES, "JP"},
        {11, IP_SEGMENT_BOXES, "HDR_RI"},
        {14, IP_SEGMENT_STORES, "Adobe"},
    };
    if (segment.marker != IP_MARKER_COM && (segment.marker < IP_MARKER_APP0 || segment.marker > IP_MARKER_APP15))
        return IP_SEGMENT_STORES;
    for (size_t i = 0; i < IP_COUNT_OF(KNOWN); i++)
        if (segment.marker == IP_MARKER_APP0 + KNOWN[i].application &&
            ip_bytes_match(segment.payload, 0, ip_bytes_of(KNOWN[i].name)))
            return KNOWN[i].kind;
    return IP_SEGMENT_REMARK;
}

// Other data holds the start marker by chance, so the segments must follow each other up to a scan. 0 for no picture.
static size_t picture_size(ip_bytes data) {
    bool has_frame = false, has_scan = false;
    ip_segment segment;
    for (ip_bytes rest = ip_bytes_from(data, 2); (has_scan || ip_bytes_match(rest, 0, IP_LITERAL("\xff"))) &&
                                                 ip_jpeg_next_segment(&rest, &segment) &&
                                                 segment.marker != IP_MARKER_SOI;) {
        if (segment.marker == IP_MARKER_EOI)
            return has_scan ? data.size - rest.size : 0;
        has_frame |= ip_jpeg_is_frame_header(segment.marker);
        has_scan |= has_frame && segment.marker == IP_MARKER_SOS;
    }
    return 0;
}

bool ip_jpeg_find_picture(ip_bytes data, ip_bytes *picture) {
    enum { MOST_FALSE_STARTS = 16 };
    size_t at = 0;
    for (int tries = 0;
         tries < MOST_FALSE_STARTS && (at = ip_bytes_find(data, at, IP_LITERAL("\xff\xd8\xff"))) < data.size;
         tries++, at++) {
        *picture = (ip_bytes){data.data + at, picture_size(ip_bytes_from(data, at))};
        if (picture->size)
            return true;
    }
    return false;
}
