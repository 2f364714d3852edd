#include "codec/jpeg/frame.h"

#include "codec/jpeg/parser.h"

enum { FEWEST_BITS_PER_BLOCK = 2 };

bool ip_jpeg_same_codes(const uint8_t *a, const uint8_t *b) {
    return a == b || (memcmp(a, b, IP_JPEG_LONGEST_CODE) == 0 && memcmp(a, b, ip_jpeg_code_table_size(a)) == 0);
}

static int find_or_add_pair(const ip_jpeg_parser *p, uint32_t dc, uint32_t ac) {
    ip_jpeg_frame *frame = p->frame;
    for (int i = 0; i < frame->code_pair_count; i++)
        if (ip_jpeg_same_codes(p->file + frame->code_pairs[i][IP_JPEG_DC], p->file + dc) &&
            ip_jpeg_same_codes(p->file + frame->code_pairs[i][IP_JPEG_AC], p->file + ac))
            return i;
    frame->code_pairs[frame->code_pair_count][IP_JPEG_DC] = dc;
    frame->code_pairs[frame->code_pair_count][IP_JPEG_AC] = ac;
    return frame->code_pair_count++;
}

// `selectors` are the scan header's two bytes for the component.
static bool choose_tables(const ip_jpeg_parser *p, size_t index, const uint8_t *selectors) {
    uint32_t dc = ip_jpeg_selected_codes(p, IP_JPEG_DC, selectors[1]);
    uint32_t ac = ip_jpeg_selected_codes(p, IP_JPEG_AC, selectors[1]);
    if (selectors[0] != p->declared[3 * index] || !dc || !ac || !ip_jpeg_fix_quantisers(p, (int)index))
        return false;
    p->frame->components[index].code_pair = find_or_add_pair(p, dc, ac);
    return true;
}

bool ip_jpeg_parse_frame(ip_bytes file, ip_jpeg_frame *frame) {
    ip_jpeg_parser p;
    ip_bytes header; // its last three bytes only matter to a progressive file
    if (!ip_jpeg_read_to_first_scan(file, frame, &p, &header) || p.progressive)
        return false;
    size_t count = (size_t)frame->component_count;
    if (header.size != 4 + 2 * count || header.data[0] != count)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!choose_tables(&p, i, header.data + 1 + 2 * i))
            return false;
    frame->mcus_per_interval = p.restart_interval ? p.restart_interval : ip_jpeg_mcu_count(frame);
    frame->interval_count = (uint32_t)ip_divide_up(ip_jpeg_mcu_count(frame), frame->mcus_per_interval);
    // A file that is too short for its blocks and markers must not make anyone set memory aside for them.
    size_t fewest_bytes = ip_jpeg_block_count(frame) * FEWEST_BITS_PER_BLOCK / 8 + 2 * (size_t)frame->interval_count;
    return frame->file_size - frame->scan_offset >= fewest_bytes;
}
