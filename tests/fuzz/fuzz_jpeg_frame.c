// The headers that the GPU decoder gets. Its kernels check none of this again.
#include "codec/jpeg/script.h"
#include "fuzz/fuzz.h"

static void check_codes(ip_bytes headers, uint32_t offset) {
    require(offset + IP_JPEG_LONGEST_CODE <= headers.size);
    size_t symbols = 0, free_codes = 1;
    for (int i = 0; i < IP_JPEG_LONGEST_CODE; i++) {
        uint8_t count = headers.data[offset + i];
        require(count < 2 * free_codes);
        free_codes = 2 * free_codes - count;
        symbols += count;
    }
    require(symbols <= 256 && offset + IP_JPEG_LONGEST_CODE + symbols <= headers.size);
}

static void check_components(ip_bytes headers, const ip_jpeg_frame *frame) {
    int blocks = 0;
    for (int i = 0; i < frame->component_count; i++) {
        const ip_jpeg_component *component = &frame->components[i];
        require(component->across >= 1 && component->across <= 2 && component->down >= 1 && component->down <= 2);
        require(component->first_block == blocks);
        blocks += component->across * component->down;
        require(component->quantisers < headers.size);
        size_t entry_bytes = headers.data[component->quantisers] >> 4 ? 2 : 1;
        require(component->quantisers + 1 + entry_bytes * IP_JPEG_BLOCK_AREA <= headers.size);
    }
    require(blocks == (int)frame->blocks_per_mcu && blocks <= 8);
}

static bool just_covers(uint64_t count, uint64_t size, uint64_t whole) {
    return count > 0 && (count - 1) * size < whole && whole <= count * size;
}

static void check_frame(ip_bytes file, const ip_jpeg_frame *frame) {
    require(frame->file_size == file.size && frame->scan_offset < file.size);
    require(frame->component_count == (frame->color == IP_JPEG_GRAY ? 1 : 3));
    check_components(file, frame);
    require(just_covers(frame->mcus_across, 8 * (uint64_t)frame->components[0].across, (uint64_t)frame->width));
    require(just_covers(frame->mcus_down, 8 * (uint64_t)frame->components[0].down, (uint64_t)frame->height));
}

static void check_only_scan(ip_bytes file, const ip_jpeg_frame *frame) {
    for (int i = 0; i < frame->component_count; i++) {
        int pair = frame->components[i].code_pair;
        require(pair < frame->code_pair_count);
        check_codes(file, frame->code_pairs[pair][IP_JPEG_DC]);
        check_codes(file, frame->code_pairs[pair][IP_JPEG_AC]);
    }
    require(just_covers(frame->interval_count, frame->mcus_per_interval, ip_jpeg_mcu_count(frame)));
    require(ip_jpeg_block_count(frame) <= 4 * file.size);
}

// `sent` has each component's AC coefficients that earlier scans were about.
static void check_scan(ip_bytes file, const ip_jpeg_frame *frame, const ip_jpeg_scan_header *scan, uint64_t *sent) {
    require(scan->begin <= scan->end && scan->end < file.size && scan->first <= scan->last && scan->last < 64);
    require(just_covers(scan->interval_count, scan->mcus_per_interval, (uint64_t)scan->mcus_across * scan->mcus_down));
    require(ip_jpeg_scan_blocks(scan) <= 8 * file.size && scan->members[scan->component].blocks > 0);
    uint64_t band = ip_jpeg_band(scan);
    uint32_t blocks = 0;
    for (int i = 0; i < IP_JPEG_MAX_COMPONENTS; i++) {
        const ip_jpeg_scan_member *member = &scan->members[i];
        if (member->blocks == 0)
            continue;
        require(i < frame->component_count && member->first_block == blocks);
        blocks += member->blocks;
        uint32_t across = scan->blocks_per_mcu == 1 ? (uint32_t)frame->components[i].across : 1;
        uint32_t down = scan->blocks_per_mcu == 1 ? (uint32_t)frame->components[i].down : 1;
        require(scan->mcus_across <= frame->mcus_across * across && scan->mcus_down <= frame->mcus_down * down);
        if (scan->kind == IP_SCAN_SEQUENTIAL || scan->kind == IP_SCAN_FIRST_DC)
            check_codes(file, member->codes[IP_JPEG_DC]);
        if (band)
            check_codes(file, member->codes[IP_JPEG_AC]);
        require((sent[i] & band) == (scan->kind == IP_SCAN_REFINING_AC ? band : 0));
        sent[i] |= band;
    }
    require(blocks == scan->blocks_per_mcu && (blocks == 1 || !band || scan->kind == IP_SCAN_SEQUENTIAL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ip_bytes file = {data, size};
    ip_jpeg_frame frame;
    ip_jpeg_script script;
    uint64_t sent[IP_JPEG_MAX_COMPONENTS] = {0};
    if (ip_jpeg_parse_frame(file, &frame)) {
        check_frame(file, &frame);
        check_only_scan(file, &frame);
    } else if (ip_jpeg_parse_script(file, &frame, &script)) {
        check_frame(file, &frame);
        for (int i = 0; i < script.count; i++)
            check_scan(file, &frame, &script.scans[i], sent);
    }
    return 0;
}
