#include "codec/jpeg/frame.h"

#include "codec/jpeg/segments.h"

enum {
    EXTENDED_FRAME = 0xc1,
    RESTART_INTERVAL = 0xdd,
    ADOBE_SEGMENT = 0xee,
    LAST_APPLICATION_SEGMENT = 0xef,
    COMMENT = 0xfe,
};

enum { TABLE_SLOTS = 4, NO_TRANSFORM = -1, FEWEST_BITS_PER_BLOCK = 2 };

typedef struct parser {
    const uint8_t *file;
    ip_jpeg_frame *frame;
    const uint8_t *declared; // the frame header's three bytes for each component
    const uint8_t *quantisers[TABLE_SLOTS];
    const uint8_t *codes[IP_JPEG_CODE_CLASSES][TABLE_SLOTS];
    bool jfif;
    int adobe_transform;
} parser;

static size_t code_table_size(const uint8_t *counts) {
    size_t size = IP_JPEG_LONGEST_CODE;
    for (int i = 0; i < IP_JPEG_LONGEST_CODE; i++)
        size += counts[i];
    return size;
}

// The codes must fit their lengths and leave the one of all ones free.
static bool codes_are_sound(const uint8_t *counts, ip_jpeg_code_class code_class) {
    uint32_t taken = 0;
    for (int length = 1; length <= IP_JPEG_LONGEST_CODE; length++)
        taken += (uint32_t)counts[length - 1] << (IP_JPEG_LONGEST_CODE - length);
    size_t size = code_class == IP_JPEG_DC ? code_table_size(counts) : 0;
    for (size_t i = IP_JPEG_LONGEST_CODE; i < size; i++)
        if (counts[i] > 15)
            return false;
    return taken < 1U << IP_JPEG_LONGEST_CODE;
}

static bool read_codes(parser *p, ip_bytes segment) {
    while (segment.size > IP_JPEG_LONGEST_CODE) {
        int code_class = segment.data[0] >> 4, slot = segment.data[0] & 15;
        size_t size = 1 + code_table_size(segment.data + 1);
        if (code_class > IP_JPEG_AC || slot >= TABLE_SLOTS || size > segment.size ||
            size > 1 + IP_JPEG_LONGEST_CODE + 256)
            return false;
        p->codes[code_class][slot] = segment.data + 1;
        segment = ip_bytes_from(segment, size);
    }
    return segment.size == 0;
}

static bool read_quantisers(parser *p, ip_bytes segment) {
    while (segment.size > 0) {
        size_t wide = segment.data[0] >> 4, slot = segment.data[0] & 15;
        size_t size = 1 + (wide + 1) * IP_JPEG_BLOCK_AREA;
        if (wide > 1 || slot >= TABLE_SLOTS || size > segment.size)
            return false;
        p->quantisers[slot] = segment.data;
        segment = ip_bytes_from(segment, size);
    }
    return true;
}

static bool read_frame_header(parser *p, ip_bytes segment) {
    if (p->declared || segment.size < 6 || segment.data[0] != 8)
        return false;
    ip_jpeg_frame *frame = p->frame;
    frame->height = (int)ip_get_be16(segment.data + 1);
    frame->width = (int)ip_get_be16(segment.data + 3);
    frame->component_count = segment.data[5];
    p->declared = segment.data + 6;
    return (frame->component_count == 1 || frame->component_count == 3) &&
           segment.size == 6 + 3 * (size_t)frame->component_count && ip_min(frame->width, frame->height) > 0 &&
           ip_max(frame->width, frame->height) <= IP_JPEG_MAX_SIDE;
}

static bool read_segment(parser *p, int marker, ip_bytes segment) {
    switch (marker) {
    case IP_MARKER_SOF0:
    case EXTENDED_FRAME:
        return read_frame_header(p, segment);
    case IP_MARKER_DHT:
        return segment.size > 0 && read_codes(p, segment);
    case IP_MARKER_DQT:
        return segment.size > 0 && read_quantisers(p, segment);
    case RESTART_INTERVAL:
        if (segment.size == 2)
            p->frame->mcus_per_interval = ip_get_be16(segment.data);
        return segment.size == 2;
    case IP_MARKER_APP0:
        p->jfif |= segment.size >= 14 && ip_bytes_match(segment, 0, IP_JFIF_PREFIX);
        return true;
    case ADOBE_SEGMENT:
        if (segment.size >= 12 && ip_bytes_match(segment, 0, IP_LITERAL("Adobe")))
            p->adobe_transform = segment.data[11];
        return true;
    default:
        return (marker > IP_MARKER_APP0 && marker <= LAST_APPLICATION_SEGMENT) || marker == COMMENT;
    }
}

// libjpeg's rules, in its order.
static ip_jpeg_color color_of(const parser *p) {
    if (p->frame->component_count == 1)
        return IP_JPEG_GRAY;
    bool named_rgb = p->declared[0] == 'R' && p->declared[3] == 'G' && p->declared[6] == 'B';
    bool rgb = p->adobe_transform == NO_TRANSFORM ? named_rgb : p->adobe_transform == 0;
    return rgb && !p->jfif ? IP_JPEG_RGB : IP_JPEG_YCBCR;
}

static bool sampling_is_supported(const ip_jpeg_frame *frame) {
    const ip_jpeg_component *luma = frame->components, *blue = luma + 1, *red = luma + 2;
    if (frame->color == IP_JPEG_GRAY)
        return true;
    bool full = blue->across == luma->across && blue->down == luma->down;
    return luma->across <= 2 && luma->down <= 2 && blue->across == red->across && blue->down == red->down &&
           blue->across <= luma->across && blue->down <= luma->down && frame->blocks_per_mcu <= 8 &&
           (full || frame->color == IP_JPEG_YCBCR);
}

static bool lay_out_mcus(const parser *p) {
    ip_jpeg_frame *frame = p->frame;
    for (int i = 0; i < frame->component_count; i++) {
        ip_jpeg_component *component = &frame->components[i];
        int across = p->declared[3 * i + 1] >> 4, down = p->declared[3 * i + 1] & 15;
        if (ip_min(across, down) < 1 || ip_max(across, down) > 4)
            return false;
        // A component that is alone in its scan has one block to an MCU, whatever it declares.
        component->across = frame->component_count == 1 ? 1 : across;
        component->down = frame->component_count == 1 ? 1 : down;
        component->first_block = (int)frame->blocks_per_mcu;
        frame->blocks_per_mcu += (uint32_t)(component->across * component->down);
    }
    frame->mcus_across = (uint32_t)ip_divide_up(frame->width, (size_t)frame->components[0].across * IP_JPEG_BLOCK_SIDE);
    frame->mcus_down = (uint32_t)ip_divide_up(frame->height, (size_t)frame->components[0].down * IP_JPEG_BLOCK_SIDE);
    if (frame->mcus_per_interval == 0)
        frame->mcus_per_interval = ip_jpeg_mcu_count(frame);
    frame->interval_count = (uint32_t)ip_divide_up(ip_jpeg_mcu_count(frame), frame->mcus_per_interval);
    return sampling_is_supported(frame);
}

bool ip_jpeg_same_codes(const uint8_t *a, const uint8_t *b) {
    return a == b || (memcmp(a, b, IP_JPEG_LONGEST_CODE) == 0 && memcmp(a, b, code_table_size(a)) == 0);
}

static int find_or_add_pair(const parser *p, const uint8_t *dc, const uint8_t *ac) {
    ip_jpeg_frame *frame = p->frame;
    for (int i = 0; i < frame->code_pair_count; i++)
        if (ip_jpeg_same_codes(p->file + frame->code_pairs[i][IP_JPEG_DC], dc) &&
            ip_jpeg_same_codes(p->file + frame->code_pairs[i][IP_JPEG_AC], ac))
            return i;
    frame->code_pairs[frame->code_pair_count][IP_JPEG_DC] = (uint32_t)(dc - p->file);
    frame->code_pairs[frame->code_pair_count][IP_JPEG_AC] = (uint32_t)(ac - p->file);
    return frame->code_pair_count++;
}

// `selectors` are the scan header's two bytes for the component.
static bool choose_tables(const parser *p, size_t index, const uint8_t *selectors) {
    const uint8_t *declared = p->declared + 3 * index;
    for (const uint8_t *earlier = p->declared; earlier < declared; earlier += 3)
        if (earlier[0] == declared[0])
            return false;
    int dc_slot = selectors[1] >> 4, ac_slot = selectors[1] & 15;
    if (selectors[0] != declared[0] || ip_max(ip_max(dc_slot, ac_slot), declared[2]) >= TABLE_SLOTS)
        return false;
    const uint8_t *dc = p->codes[IP_JPEG_DC][dc_slot], *ac = p->codes[IP_JPEG_AC][ac_slot];
    if (!dc || !ac || !p->quantisers[declared[2]] || !codes_are_sound(dc, IP_JPEG_DC) ||
        !codes_are_sound(ac, IP_JPEG_AC))
        return false;
    // Blocks that are too large show the kernels that a DC sum is about to overflow. A factor of 0 would hide that.
    const uint8_t *quantisers = p->quantisers[declared[2]];
    if ((quantisers[0] >> 4 ? ip_get_be16(quantisers + 1) : quantisers[1]) == 0)
        return false;
    ip_jpeg_component *component = &p->frame->components[index];
    component->quantisers = (uint32_t)(quantisers - p->file);
    component->code_pair = find_or_add_pair(p, dc, ac);
    return true;
}

// Its last three bytes only matter to a progressive file.
static bool read_scan_header(const parser *p, ip_bytes segment) {
    ip_jpeg_frame *frame = p->frame;
    size_t count = (size_t)frame->component_count;
    if (!p->declared || segment.size != 4 + 2 * count || segment.data[0] != count)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!choose_tables(p, i, segment.data + 1 + 2 * i))
            return false;
    frame->scan_offset = (uint32_t)(segment.data + segment.size - p->file);
    frame->color = color_of(p);
    if (!lay_out_mcus(p))
        return false;
    // A file that is too short for its blocks and markers must not make anyone set memory aside for them.
    size_t fewest_bytes = ip_jpeg_block_count(frame) * FEWEST_BITS_PER_BLOCK / 8 + 2 * (size_t)frame->interval_count;
    return frame->file_size - frame->scan_offset >= fewest_bytes;
}

bool ip_jpeg_parse_frame(ip_bytes file, ip_jpeg_frame *frame) {
    if (file.size > IP_JPEG_MAX_FILE || !ip_bytes_match(file, 0, IP_LITERAL("\xff\xd8")))
        return false;
    *frame = (ip_jpeg_frame){.file_size = (uint32_t)file.size};
    parser p = {.file = file.data, .frame = frame, .adobe_transform = NO_TRANSFORM};
    ip_bytes rest = ip_bytes_from(file, 2);
    ip_segment segment;
    while (ip_jpeg_next_segment(&rest, &segment)) {
        if (segment.marker == IP_MARKER_SOS)
            return read_scan_header(&p, segment.payload);
        if (!read_segment(&p, segment.marker, segment.payload))
            return false;
    }
    return false;
}
