#include "codec/jpeg/parser.h"

enum {
    EXTENDED_FRAME = 0xc1,
    PROGRESSIVE_FRAME = 0xc2,
    ADOBE_SEGMENT = 0xee,
    LAST_APPLICATION_SEGMENT = 0xef,
    NO_TRANSFORM = -1,
};

size_t ip_jpeg_code_table_size(const uint8_t *counts) {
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
    size_t size = code_class == IP_JPEG_DC ? ip_jpeg_code_table_size(counts) : 0;
    for (size_t i = IP_JPEG_LONGEST_CODE; i < size; i++)
        if (counts[i] > 15)
            return false;
    return taken < 1U << IP_JPEG_LONGEST_CODE;
}

static bool read_codes(ip_jpeg_parser *p, ip_bytes segment) {
    while (segment.size > IP_JPEG_LONGEST_CODE) {
        int code_class = segment.data[0] >> 4, slot = segment.data[0] & 15;
        size_t size = 1 + ip_jpeg_code_table_size(segment.data + 1);
        if (code_class > IP_JPEG_AC || slot >= IP_JPEG_TABLE_SLOTS || size > segment.size ||
            size > 1 + IP_JPEG_LONGEST_CODE + 256)
            return false;
        p->codes[code_class][slot] = segment.data + 1;
        segment = ip_bytes_from(segment, size);
    }
    return segment.size == 0;
}

static bool read_quantisers(ip_jpeg_parser *p, ip_bytes segment) {
    while (segment.size > 0) {
        size_t wide = segment.data[0] >> 4, slot = segment.data[0] & 15;
        size_t size = 1 + (wide + 1) * IP_JPEG_BLOCK_AREA;
        if (wide > 1 || slot >= IP_JPEG_TABLE_SLOTS || size > segment.size)
            return false;
        p->quantisers[slot] = segment.data;
        segment = ip_bytes_from(segment, size);
    }
    return true;
}

static bool read_frame_header(ip_jpeg_parser *p, ip_bytes segment) {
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

bool ip_jpeg_read_segment(ip_jpeg_parser *p, int marker, ip_bytes segment) {
    switch (marker) {
    case IP_MARKER_SOF0:
    case EXTENDED_FRAME:
    case PROGRESSIVE_FRAME:
        p->progressive = marker == PROGRESSIVE_FRAME;
        return read_frame_header(p, segment);
    case IP_MARKER_DHT:
        return segment.size > 0 && read_codes(p, segment);
    case IP_MARKER_DQT:
        return segment.size > 0 && read_quantisers(p, segment);
    case IP_MARKER_DRI:
        if (segment.size == 2)
            p->restart_interval = ip_get_be16(segment.data);
        return segment.size == 2;
    case IP_MARKER_APP0:
        p->jfif |= segment.size >= 14 && ip_bytes_match(segment, 0, IP_JFIF_PREFIX);
        return true;
    case ADOBE_SEGMENT:
        if (segment.size >= 12 && ip_bytes_match(segment, 0, IP_LITERAL("Adobe")))
            p->adobe_transform = segment.data[11];
        return true;
    default:
        return (marker > IP_MARKER_APP0 && marker <= LAST_APPLICATION_SEGMENT) || marker == IP_MARKER_COM;
    }
}

// libjpeg's rules, in its order.
static ip_jpeg_color color_of(const ip_jpeg_parser *p) {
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
    bool is_411 = luma->across == 4 && luma->down == 1 && blue->across == 1;
    return (luma->across <= 2 || is_411) && luma->down <= 2 && blue->across == red->across && blue->down == red->down &&
           blue->across <= luma->across && blue->down <= luma->down &&
           frame->blocks_per_mcu <= IP_JPEG_MOST_MCU_BLOCKS && (full || frame->color == IP_JPEG_YCBCR);
}

static bool lay_out_mcus(const ip_jpeg_parser *p) {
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
    return sampling_is_supported(frame);
}

static bool finish_frame(const ip_jpeg_parser *p) {
    const uint8_t *declared = p->declared;
    if (!declared)
        return false;
    p->frame->color = color_of(p);
    bool named_apart = p->frame->component_count == 1 ||
                       (declared[0] != declared[3] && declared[0] != declared[6] && declared[3] != declared[6]);
    return named_apart && lay_out_mcus(p);
}

bool ip_jpeg_read_to_first_scan(ip_bytes file, ip_jpeg_frame *frame, ip_jpeg_parser *p, ip_bytes *scan_header) {
    if (file.size > IP_JPEG_MAX_FILE || !ip_bytes_match(file, 0, IP_LITERAL("\xff\xd8")))
        return false;
    *frame = (ip_jpeg_frame){.file_size = (uint32_t)file.size};
    *p = (ip_jpeg_parser){.file = file.data, .frame = frame, .adobe_transform = NO_TRANSFORM};
    ip_bytes rest = ip_bytes_from(file, 2);
    ip_segment segment;
    while (ip_jpeg_next_segment(&rest, &segment)) {
        if (segment.marker == IP_MARKER_SOS) {
            *scan_header = segment.payload;
            frame->scan_offset = (uint32_t)(rest.data - file.data);
            return finish_frame(p);
        }
        if (!ip_jpeg_read_segment(p, segment.marker, segment.payload))
            return false;
    }
    return false;
}

uint32_t ip_jpeg_selected_codes(const ip_jpeg_parser *p, ip_jpeg_code_class code_class, uint8_t selector) {
    int slot = code_class == IP_JPEG_DC ? selector >> 4 : selector & 15;
    const uint8_t *counts = slot < IP_JPEG_TABLE_SLOTS ? p->codes[code_class][slot] : NULL;
    return counts && codes_are_sound(counts, code_class) ? (uint32_t)(counts - p->file) : 0;
}

bool ip_jpeg_fix_quantisers(const ip_jpeg_parser *p, int component) {
    int slot = p->declared[3 * component + 2];
    const uint8_t *quantisers = slot < IP_JPEG_TABLE_SLOTS ? p->quantisers[slot] : NULL;
    // Blocks that are too large show the kernels that a DC sum is about to overflow. A factor of 0 would hide that.
    if (!quantisers || (quantisers[0] >> 4 ? ip_get_be16(quantisers + 1) : quantisers[1]) == 0)
        return false;
    p->frame->components[component].quantisers = (uint32_t)(quantisers - p->file);
    return true;
}
