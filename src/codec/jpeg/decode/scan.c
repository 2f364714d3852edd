#include "codec/jpeg/decode/scan.h"

#include "codec/jpeg/segments.h"

static void fill(ip_jpeg_scan *scan) {
    while (!scan->at_marker && scan->size < IP_JPEG_SCAN_PIECE) {
        ip_bytes rest = scan->rest;
        size_t wanted = ip_min_size(rest.size, IP_JPEG_SCAN_PIECE - scan->size);
        const uint8_t *found = memchr(rest.data, 0xff, wanted);
        size_t plain = found ? (size_t)(found - rest.data) : wanted;
        bool stuffed = found && plain + 1 < rest.size && found[1] == 0;
        memcpy(scan->bytes + scan->size, rest.data, plain + stuffed);
        scan->size += plain + stuffed;
        scan->rest = ip_bytes_from(rest, plain + (stuffed ? 2 : 0));
        scan->at_marker = (found && !stuffed) || scan->rest.size == 0;
    }
    scan->limit = 8 * (scan->at_marker ? scan->size : scan->size - IP_JPEG_SCAN_MARGIN);
}

static void start_interval(ip_jpeg_scan *scan) {
    scan->at_marker = false;
    scan->size = 0;
    fill(scan);
}

void ip_jpeg_scan_start(ip_jpeg_scan *scan, ip_bytes data) {
    scan->rest = data;
    start_interval(scan);
}

bool ip_jpeg_scan_slide(ip_jpeg_scan *scan, size_t *position) {
    if (scan->at_marker)
        return false;
    scan->size -= *position / 8;
    memmove(scan->bytes, scan->bytes + *position / 8, scan->size);
    *position %= 8;
    fill(scan);
    return true;
}

// Bytes left over before the marker do no harm, as in libjpeg.
static bool is_at_marker(const ip_jpeg_scan *scan, size_t position) {
    return scan->at_marker && position <= 8 * scan->size;
}

static size_t marker_code_offset(const ip_jpeg_scan *scan) {
    size_t at = 0;
    while (at < scan->rest.size && scan->rest.data[at] == 0xff)
        at++;
    return at;
}

static bool take_marker(ip_jpeg_scan *scan, size_t position, uint32_t marker) {
    size_t at = marker_code_offset(scan);
    if (!is_at_marker(scan, position) || at == scan->rest.size || scan->rest.data[at] != marker)
        return false;
    scan->rest = ip_bytes_from(scan->rest, at + 1);
    return true;
}

bool ip_jpeg_scan_restart(ip_jpeg_scan *scan, size_t *position) {
    if (!take_marker(scan, *position, IP_MARKER_RST0 + scan->interval++ % 8))
        return false;
    *position = 0;
    start_interval(scan);
    return true;
}

bool ip_jpeg_scan_ends_at(ip_jpeg_scan *scan, size_t position) {
    return take_marker(scan, position, IP_MARKER_EOI);
}

bool ip_jpeg_scan_is_spent(const ip_jpeg_scan *scan, size_t position) {
    return is_at_marker(scan, position) && marker_code_offset(scan) == scan->rest.size;
}
