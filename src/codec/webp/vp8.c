#include "codec/webp/vp8.h"

#include "codec/bytes.h"

enum { PLAIN_BYTES = 10, SIZE_BYTES = 3, EVEN_CHANCE = 128, LARGEST_FRAME = 1 << 28 };

typedef struct reader {
    const uint8_t *frame;
    ip_vp8_partition at;
} reader;

// What the header says before the steps and the filters are worked out.
typedef struct settings {
    bool segments_are_absolute;
    int segment_quantisers[IP_VP8_SEGMENTS], segment_levels[IP_VP8_SEGMENTS];
    int level, sharpness;
    int level_changes[2]; // as ip_vp8_segment's filters
    int quantiser, quantiser_changes[IP_VP8_BLOCK_KINDS][2];
} settings;

static ip_vp8_partition partition_at(ip_bytes frame, size_t offset, size_t size) {
    return (ip_vp8_partition){8 * (uint32_t)(offset + 1), 8 * (uint32_t)(offset + size), size ? frame.data[offset] : 0,
                              UINT8_MAX};
}

// No encoder starts with 255, and what libwebp makes of it depends on the width of its words.
static bool starts_well(ip_vp8_partition partition) {
    return partition.value < partition.range;
}

static bool read_bit(reader *self, uint32_t chance) {
    ip_vp8_partition *at = &self->at;
    uint32_t split = 1 + ((at->range - 1) * chance >> 8);
    bool bit = at->value >= split;
    at->value -= bit ? split : 0;
    for (at->range = bit ? at->range - split : split; at->range < 128; at->range *= 2, at->next_bit++)
        at->value = at->value << 1 |
                    (at->next_bit < at->end_bit ? self->frame[at->next_bit / 8] >> (7 - at->next_bit % 8) & 1U : 0);
    return bit;
}

static bool read_flag(reader *self) {
    return read_bit(self, EVEN_CHANCE);
}

static int read_number(reader *self, int bits) {
    int number = 0;
    while (bits--)
        number = number << 1 | read_flag(self);
    return number;
}

// A flag and then, if that is set, a size and a sign.
static int read_change(reader *self, int bits) {
    if (!read_flag(self))
        return 0;
    int size = read_number(self, bits);
    return read_flag(self) ? -size : size;
}

static void read_segments(reader *self, settings *found, ip_vp8_frame *frame) {
    bool has_segments = found->segments_are_absolute = read_flag(self);
    frame->has_segment_map = has_segments && read_flag(self);
    if (has_segments && read_flag(self)) {
        found->segments_are_absolute = read_flag(self);
        for (int i = 0; i < IP_VP8_SEGMENTS; i++)
            found->segment_quantisers[i] = read_change(self, 7);
        for (int i = 0; i < IP_VP8_SEGMENTS; i++)
            found->segment_levels[i] = read_change(self, 6);
    }
    for (int i = 0; frame->has_segment_map && i < IP_VP8_SEGMENTS - 1; i++)
        frame->segment_chances[i] = (uint8_t)(read_flag(self) ? read_number(self, 8) : UINT8_MAX);
}

// Of the changes by reference frame and by mode, only the first of each is about a key frame.
static void read_filter(reader *self, settings *found, ip_vp8_frame *frame) {
    enum { BY_REFERENCE = 0, BY_MODE = 4, CHANGES = 8 };
    frame->has_simple_filter = read_flag(self);
    found->level = read_number(self, 6);
    found->sharpness = read_number(self, 3);
    bool has_changes = read_flag(self);
    if (!has_changes || !read_flag(self))
        return;
    int changes[CHANGES];
    for (int i = 0; i < CHANGES; i++)
        changes[i] = read_change(self, 6);
    found->level_changes[0] = changes[BY_REFERENCE];
    found->level_changes[1] = changes[BY_REFERENCE] + changes[BY_MODE];
}

static void read_quantisers(reader *self, settings *found) {
    found->quantiser = read_number(self, 7);
    found->quantiser_changes[IP_VP8_LUMA][0] = read_change(self, 4);
    for (int kind = IP_VP8_LUMA_DC; kind <= IP_VP8_CHROMA; kind++)
        for (int ac = 0; ac < 2; ac++)
            found->quantiser_changes[kind][ac] = read_change(self, 4);
}

static void read_chances(reader *self, ip_vp8_frame *frame) {
    frame->token_chances = IP_VP8_USUAL_TOKEN_CHANCES;
    uint8_t *chances = (uint8_t *)&frame->token_chances;
    for (size_t i = 0; i < sizeof frame->token_chances; i++)
        if (read_bit(self, ((const uint8_t *)&IP_VP8_CHANCES_OF_KEEPING)[i]))
            chances[i] = (uint8_t)read_number(self, 8);
    frame->has_skips = read_flag(self);
    frame->skip_chance = (uint8_t)(frame->has_skips ? read_number(self, 8) : 0);
}

static void set_steps(const settings *found, int quantiser, ip_vp8_segment *segment) {
    for (int kind = 0; kind < IP_VP8_BLOCK_KINDS; kind++) {
        int dc = IP_VP8_DC_STEPS[ip_clamp(quantiser + found->quantiser_changes[kind][0], 0, IP_VP8_QUANTISERS - 1)];
        int ac = IP_VP8_AC_STEPS[ip_clamp(quantiser + found->quantiser_changes[kind][1], 0, IP_VP8_QUANTISERS - 1)];
        segment->steps[kind][0] = (uint16_t)(kind == IP_VP8_LUMA_DC  ? 2 * dc
                                             : kind == IP_VP8_CHROMA ? ip_min(dc, 132)
                                                                     : dc);
        segment->steps[kind][1] = (uint16_t)(kind == IP_VP8_LUMA_DC ? ip_max(ac * 155 / 100, 8) : ac);
    }
}

static ip_vp8_filter filter_of(const settings *found, int wanted_level) {
    int level = ip_clamp(wanted_level, 0, 63), sharpness = found->sharpness;
    if (level == 0 || found->level == 0)
        return (ip_vp8_filter){0};
    int inner = ip_max(sharpness ? ip_min(level >> (sharpness > 4 ? 2 : 1), 9 - sharpness) : level, 1);
    return (ip_vp8_filter){(uint8_t)(2 * level + inner), (uint8_t)inner, (uint8_t)((level >= 15) + (level >= 40))};
}

static void settle_segments(const settings *found, ip_vp8_frame *frame) {
    int quantiser = found->segments_are_absolute ? 0 : found->quantiser, sum = 0;
    int level = found->segments_are_absolute ? 0 : found->level;
    for (int i = 0; i < IP_VP8_SEGMENTS; i++) {
        set_steps(found, quantiser + found->segment_quantisers[i], &frame->segments[i]);
        for (int split = 0; split < 2; split++)
            frame->segments[i].filters[split] =
                filter_of(found, level + found->segment_levels[i] + found->level_changes[split]);
        sum += found->segment_quantisers[i];
    }
    frame->mean_quantiser = ip_clamp(quantiser + sum / IP_VP8_SEGMENTS, 0, IP_VP8_QUANTISERS - 1);
}

// The last has no size of its own.
static bool find_partitions(ip_bytes bytes, size_t sizes_at, ip_vp8_frame *frame) {
    size_t offset = sizes_at + SIZE_BYTES * (size_t)(frame->partition_count - 1);
    for (int i = 0; i < frame->partition_count; i++) {
        if (offset >= bytes.size)
            return false;
        bool is_last = i + 1 == frame->partition_count;
        size_t size = is_last ? bytes.size - offset : ip_get_le24(bytes.data + sizes_at + SIZE_BYTES * (size_t)i);
        frame->tokens[i] = partition_at(bytes, offset, size);
        if (!starts_well(frame->tokens[i]))
            return false;
        offset += size;
    }
    return true;
}

// Of a frame that goes on after its plain bytes.
static reader start_header(ip_bytes bytes) {
    size_t size = ip_min_size(ip_get_le24(bytes.data) >> 5, bytes.size - PLAIN_BYTES);
    return (reader){bytes.data, partition_at(bytes, PLAIN_BYTES, size)};
}

// All before the chances, which are most of the header.
static void read_settings(reader *self, ip_vp8_frame *frame) {
    settings found = {0};
    read_number(self, 2); // colour space and clamping, which libwebp ignores
    read_segments(self, &found, frame);
    read_filter(self, &found, frame);
    frame->partition_count = 1 << read_number(self, 2);
    read_quantisers(self, &found);
    settle_segments(&found, frame);
}

int ip_vp8_quantiser(ip_bytes bytes) {
    if (bytes.size <= PLAIN_BYTES)
        return 0;
    ip_vp8_frame frame;
    reader self = start_header(bytes);
    read_settings(&self, &frame);
    return frame.mean_quantiser;
}

bool ip_vp8_parse_frame(ip_bytes bytes, ip_vp8_frame *frame) {
    enum { KIND_BITS = 0x19, SHOWN_KEY_FRAME = 0x10, SIDE_MASK = 0x3fff };
    if (bytes.size <= PLAIN_BYTES || bytes.size > LARGEST_FRAME || (bytes.data[0] & KIND_BITS) != SHOWN_KEY_FRAME ||
        !ip_bytes_match(bytes, SIZE_BYTES, IP_LITERAL("\x9d\x01\x2a")))
        return false;
    reader self = start_header(bytes);
    if (!starts_well(self.at))
        return false;
    *frame = (ip_vp8_frame){.width = (int)(ip_get_le16(bytes.data + 6) & SIDE_MASK),
                            .height = (int)(ip_get_le16(bytes.data + 8) & SIDE_MASK)};
    read_settings(&self, frame);
    read_flag(&self); // whether later frames keep the chances
    read_chances(&self, frame);
    frame->modes = self.at;
    return find_partitions(bytes, self.at.end_bit / 8, frame);
}
