// A GIF's first frame. stb_image only unpacks its indices: it would lose the colour under transparent pixels.
#include "codec/palette.h"
#include "codec/stb/stb.h"

enum { SCREEN_SIZE = 13, DESCRIPTOR_SIZE = 10, HAS_TABLE = 0x80, INTERLACED = 0x40 };
enum { EXTENSION = 0x21, FRAME = 0x2c, TRAILER = 0x3b, GRAPHIC_CONTROL = 0xf9 };

typedef struct gif {
    ip_bytes rest;
    int frames;
    bool has_trailer;
    // Of the first frame.
    ip_palette palette;
    int transparent; // an index, or -1
    ip_rect area;
    bool interlaced;
    ip_bytes codes;
} gif;

// NULL when the data ends first.
static const uint8_t *take(gif *file, size_t size) {
    if (size > file->rest.size)
        return NULL;
    file->rest = ip_bytes_from(file->rest, size);
    return file->rest.data - size;
}

static bool skip_sub_blocks(gif *file) {
    for (const uint8_t *size; (size = take(file, 1)) && take(file, *size);)
        if (*size == 0)
            return true;
    return false;
}

static bool read_table(gif *file, int flags) {
    if (!(flags & HAS_TABLE))
        return true;
    size_t count = (size_t)2 << (flags & 7);
    const uint8_t *table = take(file, 3 * count);
    if (table && file->frames == 0) {
        file->palette = (ip_palette){.count = (int)count};
        memcpy(file->palette.colors, table, 3 * count);
    }
    return table != NULL;
}

static bool read_extension(gif *file) {
    const uint8_t *label = take(file, 1);
    if (!label || !skip_sub_blocks(file))
        return false;
    if (label[0] == GRAPHIC_CONTROL && label[1] >= 4 && file->frames == 0)
        file->transparent = label[2] & 1 ? label[5] : -1;
    return true;
}

static bool read_frame(gif *file) {
    const uint8_t *fields = take(file, DESCRIPTOR_SIZE - 1);
    const uint8_t *codes = fields && read_table(file, fields[8]) ? take(file, 1) : NULL;
    if (!codes || !skip_sub_blocks(file))
        return false;
    if (file->frames++ > 0)
        return true;
    file->area = (ip_rect){(int)ip_get_le16(fields), (int)ip_get_le16(fields + 2), (int)ip_get_le16(fields + 4),
                           (int)ip_get_le16(fields + 6)};
    file->interlaced = fields[8] & INTERLACED;
    file->codes = (ip_bytes){codes, (size_t)(file->rest.data - codes)};
    return true;
}

static bool parse(ip_bytes bytes, gif *file, ip_error *error) {
    *file = (gif){.rest = bytes, .transparent = -1};
    const uint8_t *screen = take(file, SCREEN_SIZE);
    bool is_whole = screen && read_table(file, screen[10]);
    for (const uint8_t *kind; is_whole && !file->has_trailer && (kind = take(file, 1));) {
        file->has_trailer = *kind == TRAILER;
        if (*kind == EXTENSION)
            is_whole = read_extension(file);
        else if (*kind == FRAME)
            is_whole = read_frame(file);
    }
    if (!is_whole || file->frames == 0)
        return ip_fail_input(error, "GIF is truncated: the data ends in frame %d", file->frames + 1);
    if (file->area.width == 0 || file->area.height == 0 || file->palette.count == 0)
        return ip_fail_damaged(error, "GIF", "its first frame has no pixels or no colour table");
    return true;
}

bool ip_gif_read_header(ip_bytes bytes, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                        ip_error *error) {
    enum { STB_BYTES_A_PIXEL = 9 };
    (void)arena;
    gif file;
    if (!parse(bytes, &file, error))
        return false;
    header->notes = (file.frames > 1 ? IP_NOTE_FIRST_FRAME : 0) | (file.has_trailer ? 0 : IP_NOTE_NO_END_MARKER);
    header->decoder_bytes = file.codes.size + STB_BYTES_A_PIXEL * (size_t)file.area.width * (size_t)file.area.height;
    // A frame that sticks out of the screen enlarges it.
    return ip_header_set_shape(header, ip_max((int)ip_get_le16(bytes.data + 6), file.area.x + file.area.width),
                               ip_max((int)ip_get_le16(bytes.data + 8), file.area.y + file.area.height),
                               ip_palette_channels(&file.palette) + (file.transparent >= 0), options, error);
}

// A GIF of the frame alone, in which each colour is its own index.
static ip_bytes isolate_frame(const gif *file, ip_arena *arena) {
    uint8_t *start =
        ip_arena_take(arena, SCREEN_SIZE + sizeof file->palette.colors + DESCRIPTOR_SIZE + file->codes.size + 1);
    if (!start)
        return (ip_bytes){0};
    uint32_t size = (uint32_t)file->area.height << 16 | (uint32_t)file->area.width;
    uint8_t *at = ip_put_le32(ip_put_bytes(start, IP_LITERAL("GIF89a")), size);
    at = ip_put_bytes(at, IP_LITERAL("\x87\0\0")); // a table of 256, and no background
    for (int index = 0; index < IP_PALETTE_SIZE; index++, at += 3)
        memset(at, index, 3);
    *at++ = FRAME;
    at = ip_put_le32(ip_put_le32(at, 0), size);
    *at++ = file->interlaced ? INTERLACED : 0;
    at = ip_put_bytes(at, file->codes);
    *at++ = TRAILER;
    return (ip_bytes){start, (size_t)(at - start)};
}

static void put_pixel(const gif *file, int index, int channels, uint8_t *pixel) {
    ip_palette_put(&file->palette, (uint8_t)index, ip_color_channels(channels), pixel);
    if (ip_has_alpha(channels))
        pixel[channels - 1] = index == file->transparent ? 0 : UINT8_MAX;
}

// `indices` has four bytes a pixel, the last of which is 0 where the codes drew nothing.
static bool draw(const gif *file, const uint8_t *indices, const ip_image *image, ip_error *error) {
    ip_rect area = file->area;
    int channels = image->shape.channels;
    for (int y = 0; y < image->shape.height; y++) {
        uint8_t *pixel = ip_row(image, y);
        for (int x = 0; x < image->shape.width; x++, pixel += channels) {
            if (x < area.x || x >= area.x + area.width || y < area.y || y >= area.y + area.height) {
                put_pixel(file, ip_max(file->transparent, 0), channels, pixel);
                continue;
            }
            if (indices[3] == 0)
                return ip_fail_truncated_at(error, "GIF", y, image->shape.height);
            put_pixel(file, indices[0], channels, pixel);
            indices += 4;
        }
    }
    return true;
}

bool ip_gif_decode(ip_bytes bytes, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                   ip_image *image, ip_error *error) {
    (void)options, (void)header;
    gif file;
    if (!parse(bytes, &file, error))
        return false;
    ip_bytes frame = isolate_frame(&file, arena);
    if (!frame.data)
        return ip_fail_memory(error);
    ip_shape shape = {.width = file.area.width, .height = file.area.height, .channels = 4};
    uint8_t *indices = ip_stb_decode(frame, "GIF", shape, error);
    bool drawn = indices && draw(&file, indices, image, error);
    ip_stb_free(indices);
    return drawn;
}
