#include "codec/jpeg/decode/progression.h"

#include <string.h>

static bool start_scan(ip_bytes file, const ip_jpeg_scan_header *header, ip_arena *arena, ip_jpeg_scan_reader *scan) {
    memset(scan, 0, sizeof *scan);
    scan->header = *header;
    scan->mcus_to_restart = header->mcus_per_interval;
    ip_jpeg_scan_start(&scan->data, (ip_bytes){file.data + header->begin, header->end - header->begin});
    for (int component = 0; component < IP_JPEG_MAX_COMPONENTS; component++) {
        uint32_t codes = header->members[component].codes[header->last ? IP_JPEG_AC : IP_JPEG_DC];
        if (!codes)
            continue;
        ip_jpeg_symbols *symbols = ip_arena_take(arena, sizeof *symbols);
        if (!symbols)
            return false;
        ip_jpeg_build_symbols(file.data + codes, header, symbols);
        scan->symbols[component] = symbols;
    }
    return true;
}

ip_jpeg_progression *ip_jpeg_progression_start(ip_bytes file, const ip_jpeg_frame *frame, const ip_jpeg_script *script,
                                               ip_arena *arena) {
    if (script->scans[0].kind == IP_SCAN_SEQUENTIAL)
        return NULL;
    size_t mcus = frame->mcus_across;
    ip_jpeg_progression *progression = ip_arena_take(arena, sizeof *progression);
    ip_jpeg_scan_reader *scans = ip_arena_take(arena, (size_t)script->count * sizeof *scans);
    ip_jpeg_block *blocks = ip_arena_take(arena, mcus * frame->blocks_per_mcu * sizeof *blocks);
    uint64_t *masks = ip_arena_take(arena, mcus * (size_t)frame->components[0].across * sizeof *masks);
    if (!progression || !scans || !blocks || !masks)
        return NULL;
    *progression = (ip_jpeg_progression){.scans = scans, .scan_count = script->count, .masks = masks};
    for (int i = 0; i < frame->component_count; i++)
        progression->blocks[i] = blocks + mcus * (size_t)frame->components[i].first_block;
    for (int i = 0; i < script->count; i++)
        if (!start_scan(file, &script->scans[i], arena, &scans[i]))
            return NULL;
    return progression;
}

bool ip_jpeg_progression_ends_well(const ip_jpeg_progression *progression) {
    for (const ip_jpeg_scan_reader *scan = progression->scans; scan < progression->scans + progression->scan_count;
         scan++)
        if (scan->run > 0 || !ip_jpeg_scan_is_spent(&scan->data, scan->position))
            return false;
    return true;
}
