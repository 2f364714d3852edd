// A JPEG's comments and application segments. All that are not read here are a maker's own.
#include "codec/jpeg/segments.h"
#include "codec/metadata/public/screen.h"

#define PHOTOSHOP_PREFIX IP_LITERAL("Photoshop 3.0\0")
#define EXTENSION_PREFIX IP_LITERAL("http://ns.adobe.com/xmp/extension/\0")
#define DUCKY_PREFIX IP_LITERAL("Ducky")

// Each piece of extended XMP starts with the name by which the main packet knows it, its whole size and an offset.
enum { NAME_SIZE = 32, PIECE_HEAD = NAME_SIZE + 8 };

static void add_segment(ip_text *output, int marker, ip_bytes head, ip_bytes content) {
    uint8_t start[4];
    ip_put_be16(ip_put_be16(start, 0xff00U | (uint32_t)marker), (uint32_t)(2 + head.size + content.size));
    ip_text_add_bytes(output, start, sizeof start);
    ip_text_add_bytes(output, head.data, head.size);
    ip_text_add_bytes(output, content.data, content.size);
}

static ip_bytes take_piece(ip_bytes *rest, ip_bytes head) {
    ip_bytes piece = {rest->data, ip_min_size(rest->size, IP_JPEG_MAX_PAYLOAD - head.size)};
    *rest = ip_bytes_from(*rest, piece.size);
    return piece;
}

static bool is_segment(ip_segment segment, int marker, ip_bytes prefix) {
    return segment.marker == marker && ip_bytes_match(segment.payload, 0, prefix);
}

// Moves on to the next such segment, and gives what follows its prefix.
static bool next_content(ip_bytes *rest, int marker, ip_bytes prefix, ip_bytes *content) {
    for (ip_segment segment; rest->size && ip_jpeg_next_segment(rest, &segment);)
        if (is_segment(segment, marker, prefix)) {
            *content = ip_bytes_from(segment.payload, prefix.size);
            return true;
        }
    return false;
}

static void add_resources(ip_screen *screen, ip_bytes remarks, ip_text *output) {
    ip_text joined = {0};
    for (ip_bytes piece; next_content(&remarks, IP_MARKER_APP13, PHOTOSHOP_PREFIX, &piece);)
        ip_text_add_bytes(&joined, piece.data, piece.size);
    for (ip_bytes rest = ip_screen_photoshop(screen, ip_screen_keep(screen, &joined)); rest.size;)
        add_segment(output, IP_MARKER_APP13, PHOTOSHOP_PREFIX, take_piece(&rest, PHOTOSHOP_PREFIX));
}

// The pieces may come in any order. A gap stays zero, which no XML parser accepts.
static ip_bytes join_extension(ip_screen *screen, ip_bytes remarks, ip_bytes first) {
    size_t size = ip_get_be32(first.data + NAME_SIZE);
    bool is_whole = size <= remarks.size;
    uint8_t *joined = is_whole ? ip_arena_take_zeroed(screen->arena, size) : NULL;
    screen->out_of_memory |= is_whole && !joined;
    for (ip_bytes piece; joined && next_content(&remarks, IP_MARKER_APP1, EXTENSION_PREFIX, &piece);) {
        if (piece.size < PIECE_HEAD || memcmp(piece.data, first.data, NAME_SIZE) != 0)
            continue;
        size_t offset = ip_get_be32(piece.data + NAME_SIZE + 4);
        if (ip_bytes_hold((ip_bytes){joined, size}, offset, piece.size - PIECE_HEAD))
            ip_put_bytes(joined + offset, ip_bytes_from(piece, PIECE_HEAD));
    }
    if (!joined)
        screen->unreadable = "extended XMP data that lacks a piece";
    return (ip_bytes){joined, joined ? size : 0};
}

// Only the one counts that the main packet names. It keeps that name.
static void add_extension(ip_screen *screen, const ip_metadata *metadata, ip_text *output) {
    enum { MOST_STALE_PIECES = 256 };
    ip_bytes first = {0}, rest = metadata->remarks;
    int stale = 0;
    for (ip_bytes piece;
         !first.size && stale < MOST_STALE_PIECES && next_content(&rest, IP_MARKER_APP1, EXTENSION_PREFIX, &piece);)
        if (piece.size >= PIECE_HEAD && ip_bytes_contain(metadata->xmp, (ip_bytes){piece.data, NAME_SIZE}))
            first = piece;
        else
            stale++;
    screen->left_out |= stale > 0;
    if (!first.size)
        return;
    ip_bytes packet = ip_screen_xmp(screen, join_extension(screen, metadata->remarks, first));
    uint8_t room[2 * PIECE_HEAD];
    uint8_t *sizes = ip_put_bytes(ip_put_bytes(room, EXTENSION_PREFIX), (ip_bytes){first.data, NAME_SIZE});
    ip_bytes head = {room, EXTENSION_PREFIX.size + PIECE_HEAD};
    for (rest = packet; rest.size;) {
        ip_put_be32(ip_put_be32(sizes, (uint32_t)packet.size), (uint32_t)(packet.size - rest.size));
        add_segment(output, IP_MARKER_APP1, head, take_piece(&rest, head));
    }
}

// Photoshop's "Save for Web" keeps a quality, a comment and the copyright here, as numbered fields up to a zero.
static bool is_plain_ducky(ip_bytes payload) {
    enum { COPYRIGHT = 3, FIELD_HEAD = 4 };
    size_t at = DUCKY_PREFIX.size;
    while (ip_bytes_hold(payload, at, FIELD_HEAD) && ip_get_be16(payload.data + at) - 1 < COPYRIGHT)
        at += FIELD_HEAD + ip_get_be16(payload.data + at + 2);
    return at + 2 == payload.size && !ip_has_private_field(payload);
}

void ip_screen_jpeg_remarks(ip_screen *screen, ip_metadata *metadata) {
    enum { APP12 = IP_MARKER_APP13 - 1 };
    ip_text output = {0};
    add_extension(screen, metadata, &output);
    add_resources(screen, metadata->remarks, &output);
    ip_bytes rest = metadata->remarks;
    for (ip_segment segment; rest.size && ip_jpeg_next_segment(&rest, &segment);) {
        if (ip_jpeg_kind_of(segment) != IP_SEGMENT_REMARK || is_segment(segment, IP_MARKER_APP1, EXTENSION_PREFIX) ||
            is_segment(segment, IP_MARKER_APP13, PHOTOSHOP_PREFIX))
            continue;
        if (segment.marker == IP_MARKER_COM
                ? ip_screen_comment(screen, segment.payload)
                : is_segment(segment, APP12, DUCKY_PREFIX) && is_plain_ducky(segment.payload))
            add_segment(&output, segment.marker, IP_LITERAL(""), segment.payload);
        else
            screen->left_out = true;
    }
    metadata->remarks = ip_screen_keep(screen, &output);
    metadata->has_remarks = metadata->remarks.size > 0;
}
