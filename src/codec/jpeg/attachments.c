#include "codec/jpeg/attachments.h"

#include "codec/formats.h"
#include "codec/jpeg/segments.h"
#include "codec/metadata/directory.h"

enum { UNLISTED = -1, PREVIEW_CLASS = 1, GAIN_MAP_CLASS = 5, MOST_EXAMINED = 16 };

static int class_in_index(ip_bytes payload, ip_bytes picture) {
    enum { TAG_PICTURES = 45058, RECORD_SIZE = 16, OFFSET_AT = 8 };
    ip_bytes prefix = IP_LITERAL("MPF\0");
    ip_directory index;
    ip_entry pictures;
    if (!ip_bytes_match(payload, 0, prefix) || !ip_directory_first(ip_bytes_from(payload, prefix.size), &index) ||
        !ip_directory_find(&index, TAG_PICTURES, &pictures))
        return UNLISTED;
    for (size_t i = 1; i < ip_min_size(pictures.value_size / RECORD_SIZE, MOST_EXAMINED); i++) {
        size_t record = pictures.value_at + i * RECORD_SIZE;
        if (ip_directory_get(&index, record + OFFSET_AT, 4) == (size_t)(picture.data - index.block.data))
            return (int)(ip_directory_get(&index, record, 4) >> 16 & 0xff);
    }
    return UNLISTED;
}

// Adobe's and Google's, Apple's, and ISO 21496's.
static bool is_gain_map(ip_bytes picture) {
    enum { SEARCHED = 8192 };
    picture.size = ip_min_size(picture.size, SEARCHED);
    return ip_bytes_contain(picture, IP_LITERAL("hdrgm")) || ip_bytes_contain(picture, IP_LITERAL("hdrgainmap")) ||
           ip_bytes_contain(picture, IP_LITERAL("HDRGainMap")) || ip_bytes_contain(picture, IP_LITERAL("iso:ts:21496"));
}

static uint32_t note_for_picture(ip_bytes picture, ip_bytes index, const ip_header *header) {
    int picture_class = class_in_index(index, picture);
    if (picture_class == GAIN_MAP_CLASS || is_gain_map(picture))
        return IP_NOTE_GAIN_MAP;
    if (picture_class == PREVIEW_CLASS)
        return 0;
    bool awaits_gain_map =
        !(header->notes & IP_NOTE_GAIN_MAP) && (ip_bytes_contain(header->metadata.xmp, IP_LITERAL("GainMap")) ||
                                                ip_bytes_contain(header->metadata.xmp, IP_LITERAL("hdrgm:Version")));
    return awaits_gain_map ? IP_NOTE_GAIN_MAP : IP_NOTE_FIRST_FRAME;
}

static bool holds_video(ip_bytes data, ip_bytes xmp) {
    return ip_bytes_contain(xmp, IP_LITERAL(":MotionPhoto=\"1\"")) ||
           ip_bytes_contain(xmp, IP_LITERAL(":MicroVideo=\"1\"")) || ip_bytes_contain(data, IP_LITERAL("ftyp")) ||
           ip_bytes_contain(data, IP_LITERAL("MotionPhoto_Data"));
}

void ip_jpeg_read_attachments(ip_bytes rest, ip_bytes index, ip_header *header) {
    enum { LARGEST_ALIGNMENT = 4096 }; // cameras fill up to a listed picture with whatever their memory holds
    ip_metadata *metadata = &header->metadata;
    for (ip_bytes picture; !(header->notes & IP_NOTE_FIRST_FRAME) && ip_jpeg_find_picture(rest, &picture);) {
        ip_bytes gap = {rest.data, (size_t)(picture.data - rest.data)};
        header->notes |= note_for_picture(picture, index, header);
        if (gap.size > LARGEST_ALIGNMENT && !ip_is_padding(gap))
            metadata->uncarried = "data between the pictures behind its end";
        rest = ip_bytes_from(rest, gap.size + picture.size);
    }
    if (!ip_is_padding(rest) && holds_video(rest, metadata->xmp))
        header->notes |= IP_NOTE_FIRST_FRAME;
    if (header->notes & IP_NOTE_FIRST_FRAME)
        return;
    ip_take_trailer(metadata, rest);
    // Samsung's phones end each photo with a list of its time, country and mode.
    metadata->trailer_is_remark = ip_bytes_match(rest, rest.size - 4, IP_LITERAL("SEFT"));
}
