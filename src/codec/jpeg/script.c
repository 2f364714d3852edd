#include "codec/jpeg/script.h"

#include "codec/jpeg/parser.h"

enum {
    LAST_COEFFICIENT = IP_JPEG_BLOCK_AREA - 1,
    LARGEST_SHIFT = 13,
    LAST_SMOOTHED_COEFFICIENT = 9, // libjpeg-turbo makes up those to here while they lack bits
    NOT_SENT = 0xff,
};

typedef struct script_parser {
    ip_jpeg_parser segments;
    uint8_t lowest_bits[IP_JPEG_MAX_COMPONENTS][IP_JPEG_BLOCK_AREA]; // that the scans so far have brought
} script_parser;

// `fields` are the scan header's last three bytes.
static bool read_progression(const uint8_t *fields, size_t components, ip_jpeg_scan_header *scan) {
    int earlier_shift = fields[2] >> 4;
    scan->first = fields[0];
    scan->last = fields[1];
    scan->shift = fields[2] & 15;
    if (scan->shift > LARGEST_SHIFT || (earlier_shift && earlier_shift != scan->shift + 1))
        return false;
    if (scan->first == 0) {
        scan->kind = earlier_shift ? IP_SCAN_REFINING_DC : IP_SCAN_FIRST_DC;
        return scan->last == 0;
    }
    scan->kind = earlier_shift ? IP_SCAN_REFINING_AC : IP_SCAN_FIRST_AC;
    return scan->first <= scan->last && scan->last <= LAST_COEFFICIENT && components == 1;
}

static bool brings_first_dc(const ip_jpeg_scan_header *scan) {
    return scan->kind == IP_SCAN_SEQUENTIAL || scan->kind == IP_SCAN_FIRST_DC;
}

// Every bit of every coefficient comes once and in order, and DC comes first.
static bool follows_on(uint8_t *lowest_bits, const ip_jpeg_scan_header *scan) {
    bool refines = scan->kind == IP_SCAN_REFINING_DC || scan->kind == IP_SCAN_REFINING_AC;
    bool in_order = brings_first_dc(scan) || lowest_bits[0] != NOT_SENT;
    for (int k = brings_first_dc(scan) ? 0 : scan->first; k <= scan->last; k++) {
        in_order &= lowest_bits[k] == (refines ? scan->shift + 1 : NOT_SENT);
        lowest_bits[k] = scan->shift;
    }
    return in_order;
}

static bool add_member(script_parser *p, int component, uint8_t selector, bool alone, ip_jpeg_scan_header *scan) {
    const ip_jpeg_component *declared = &p->segments.frame->components[component];
    ip_jpeg_scan_member *member = &scan->members[component];
    member->first_block = (uint8_t)scan->blocks_per_mcu;
    member->blocks = (uint8_t)(alone ? 1 : declared->across * declared->down);
    scan->blocks_per_mcu += member->blocks;
    if (brings_first_dc(scan)) {
        member->codes[IP_JPEG_DC] = ip_jpeg_selected_codes(&p->segments, IP_JPEG_DC, selector);
        if (!member->codes[IP_JPEG_DC] || !ip_jpeg_fix_quantisers(&p->segments, component))
            return false;
    }
    if (scan->last > 0)
        member->codes[IP_JPEG_AC] = ip_jpeg_selected_codes(&p->segments, IP_JPEG_AC, selector);
    return (scan->last == 0 || member->codes[IP_JPEG_AC]) && follows_on(p->lowest_bits[component], scan);
}

static uint32_t blocks_along(int pixels, int factor, int largest_factor) {
    return (uint32_t)ip_divide_up((size_t)pixels * (size_t)factor, (size_t)largest_factor * IP_JPEG_BLOCK_SIDE);
}

static void count_mcus(const ip_jpeg_parser *segments, bool alone, ip_jpeg_scan_header *scan) {
    const ip_jpeg_frame *frame = segments->frame;
    const ip_jpeg_component *luma = frame->components, *own = luma + scan->component;
    scan->mcus_across = alone ? blocks_along(frame->width, own->across, luma->across) : frame->mcus_across;
    scan->mcus_down = alone ? blocks_along(frame->height, own->down, luma->down) : frame->mcus_down;
    uint32_t mcus = scan->mcus_across * scan->mcus_down;
    scan->mcus_per_interval = segments->restart_interval ? segments->restart_interval : mcus;
    scan->interval_count = (uint32_t)ip_divide_up(mcus, scan->mcus_per_interval);
}

static bool read_scan_header(script_parser *p, ip_bytes header, ip_jpeg_scan_header *scan) {
    const ip_jpeg_parser *segments = &p->segments;
    size_t count = header.size ? header.data[0] : 0;
    if (count == 0 || header.size != 4 + 2 * count)
        return false;
    *scan = (ip_jpeg_scan_header){.kind = IP_SCAN_SEQUENTIAL, .first = 1, .last = LAST_COEFFICIENT};
    if (segments->progressive ? !read_progression(header.data + 1 + 2 * count, count, scan)
                              : count == (size_t)segments->frame->component_count)
        return false;
    size_t found = 0; // they come in the frame's order
    for (size_t component = 0; component < (size_t)segments->frame->component_count && found < count; component++) {
        const uint8_t *selectors = header.data + 1 + 2 * found;
        if (selectors[0] != segments->declared[3 * component])
            continue;
        if (found++ == 0)
            scan->component = (uint8_t)component;
        if (!add_member(p, (int)component, selectors[1], count == 1, scan))
            return false;
    }
    count_mcus(segments, count == 1, scan);
    scan->begin = (uint32_t)(header.data + header.size - segments->file);
    return found == count;
}

enum { SPAN = 256 };

// This loop is vectorised, where memchr would stop at every stuffed byte. It reads one byte more.
static bool span_has_marker(const uint8_t *span) {
    uint8_t found = 0;
    for (size_t i = 0; i < SPAN; i++)
        found |= span[i + 1] & (span[i] == 0xff ? 0xff : 0);
    return found != 0;
}

// The first marker that is no restart, or the end of the file.
static uint32_t find_scan_end(ip_bytes file, uint32_t from) {
    for (size_t start = from; start + 1 < file.size; start += SPAN) {
        const uint8_t *at = file.data + start, *end = file.data + ip_min_size(start + SPAN, file.size - 1);
        if (end - at == SPAN && !span_has_marker(at))
            continue;
        for (; (at = memchr(at, 0xff, (size_t)(end - at))) != NULL; at++)
            if (at[1] != 0 && at[1] != 0xff && (at[1] < IP_MARKER_RST0 || at[1] >= IP_MARKER_SOI))
                return (uint32_t)(at - file.data);
    }
    return (uint32_t)file.size;
}

// A scan that is too short for its blocks and markers must not make anyone set memory aside for them.
static bool is_long_enough(const ip_jpeg_scan_header *scan) {
    size_t fewest_bytes = scan->last == 0 || brings_first_dc(scan) ? ip_jpeg_scan_blocks(scan) / 8 : 0;
    return scan->end - scan->begin >= fewest_bytes + 2 * (size_t)(scan->interval_count - 1);
}

// Reads the tables that follow a scan, and gives the segment after them.
static bool read_tables(ip_jpeg_parser *segments, ip_bytes rest, ip_segment *segment) {
    for (;;) {
        const uint8_t *at = rest.data;
        if (!ip_jpeg_next_segment(&rest, segment))
            return false;
        while (*at == 0xff)
            at++;
        if (at + (segment->marker == IP_MARKER_EOI ? 1 : 3) != segment->payload.data)
            return false; // stray bytes
        int marker = segment->marker;
        if (marker != IP_MARKER_DHT && marker != IP_MARKER_DQT && marker != IP_MARKER_DRI && marker != IP_MARKER_COM)
            return true;
        if (!ip_jpeg_read_segment(segments, marker, segment->payload))
            return false;
    }
}

static bool needs_no_smoothing(const script_parser *p) {
    bool sharp = true;
    for (int component = 0; component < p->segments.frame->component_count; component++)
        for (int k = 1; k <= LAST_SMOOTHED_COEFFICIENT; k++)
            sharp &= p->lowest_bits[component][k] == 0;
    return sharp;
}

bool ip_jpeg_parse_script(ip_bytes file, ip_jpeg_frame *frame, ip_jpeg_script *script) {
    script_parser p;
    ip_segment segment = {.marker = IP_MARKER_SOS};
    if (!ip_jpeg_read_to_first_scan(file, frame, &p.segments, &segment.payload))
        return false;
    memset(p.lowest_bits, NOT_SENT, sizeof p.lowest_bits);
    for (script->count = 0; segment.marker == IP_MARKER_SOS && script->count < IP_JPEG_MOST_SCANS; script->count++) {
        ip_jpeg_scan_header *scan = &script->scans[script->count];
        if (!read_scan_header(&p, segment.payload, scan))
            return false;
        scan->end = find_scan_end(file, scan->begin);
        if (!is_long_enough(scan) || !read_tables(&p.segments, ip_bytes_from(file, scan->end), &segment))
            return false;
    }
    return segment.marker == IP_MARKER_EOI && needs_no_smoothing(&p);
}
