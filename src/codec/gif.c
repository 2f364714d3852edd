// A GIF's first frame. giflib unpacks its indices. The blocks are walked here, because giflib stops at the stray bytes
// that browsers pass over.
#include "codec/formats.h"
#include "codec/palette.h"

#include <gif_lib.h>

enum { SCREEN_SIZE = 13, DESCRIPTOR_SIZE = 10, HAS_TABLE = 0x80, INTERLACED = 0x40 };
enum { EXTENSION = 0x21, FRAME = 0x2c, TRAILER = 0x3b, GRAPHIC_CONTROL = 0xf9, APPLICATION = 0xff };

typedef struct gif {
    ip_bytes rest;
    int frames;
    bool has_trailer;
    ip_bytes profile_blocks, xmp;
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
    ip_bytes blocks = {label + 1, (size_t)(file->rest.data - label - 1)};
    ip_bytes profile_name = IP_LITERAL("\x0bICCRGBG1012"), xmp_name = IP_LITERAL("\x0bXMP DataXMP");
    if (label[0] == APPLICATION && ip_bytes_match(blocks, 0, profile_name))
        file->profile_blocks = ip_bytes_from(blocks, profile_name.size);
    // XMP stands there as plain text. A ramp of bytes after it leads a walk over the blocks to their end.
    if (label[0] == APPLICATION && ip_bytes_match(blocks, 0, xmp_name)) {
        file->xmp = ip_bytes_from(blocks, xmp_name.size);
        file->xmp.size = ip_bytes_find(file->xmp, 0, IP_LITERAL("\x01\xff\xfe"));
    }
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
    bool has_strayed = false;
    for (const uint8_t *kind; is_whole && !file->has_trailer && (kind = take(file, 1));) {
        file->has_trailer = *kind == TRAILER;
        if (*kind == EXTENSION)
            is_whole = read_extension(file);
        else if (*kind == FRAME)
            is_whole = read_frame(file);
        else
            has_strayed |= *kind != 0 && file->frames > 0; // what looks like a block from here on may be none
    }
    if ((!is_whole && !has_strayed) || file->frames == 0)
        return ip_fail_input(error, "GIF is truncated: the data ends in frame %d", file->frames + 1);
    if (file->area.width == 0 || file->area.height == 0)
        return ip_fail_damaged(error, "GIF", "its first frame has no pixels");
    // Without a table the indices are levels of gray, as in Pillow.
    if (file->palette.count == 0)
        ip_palette_make_levels(&file->palette);
    return true;
}

static bool offer_palette(const gif *file, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                          ip_error *error) {
    ip_palette palette = file->palette;
    palette.alpha_count = file->transparent + 1;
    palette.count = ip_max(palette.count, palette.alpha_count);
    memset(palette.alphas, UINT8_MAX, (size_t)ip_max(file->transparent, 0));
    return ip_palette_is_levels(&palette) || ip_header_offer_palette(header, &palette, options, arena, error);
}

// `blocks` were walked before, so they end with an empty one.
static bool join_blocks(ip_bytes blocks, ip_arena *arena, ip_bytes *joined, ip_error *error) {
    uint8_t *start = ip_arena_take(arena, blocks.size), *at = start;
    if (!start)
        return ip_fail_memory(error);
    for (const uint8_t *size = blocks.data; *size; size += 1 + *size)
        at = ip_put_bytes(at, (ip_bytes){size + 1, *size});
    *joined = (ip_bytes){start, (size_t)(at - start)};
    return true;
}

bool ip_gif_read_header(ip_bytes bytes, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                        ip_error *error) {
    gif file;
    if (!parse(bytes, &file, error) || !offer_palette(&file, options, arena, header, error) ||
        (file.profile_blocks.size && !join_blocks(file.profile_blocks, arena, &header->metadata.icc, error)))
        return false;
    header->metadata.xmp = file.xmp;
    ip_take_trailer(&header->metadata, file.has_trailer ? file.rest : (ip_bytes){0});
    header->storage.has_palette = ip_palette_channels(&file.palette) == 3;
    header->notes = (file.frames > 1 ? IP_NOTE_FIRST_FRAME : 0) | (file.has_trailer ? 0 : IP_NOTE_NO_END_MARKER);
    // A frame that sticks out of the screen enlarges it.
    return ip_header_set_shape(header, ip_max((int)ip_get_le16(bytes.data + 6), file.area.x + file.area.width),
                               ip_max((int)ip_get_le16(bytes.data + 8), file.area.y + file.area.height),
                               ip_palette_channels(&file.palette) + (file.transparent >= 0), options, error);
}

// giflib reads a GIF of the frame alone: a head that is made here, and then the codes.
typedef struct source {
    ip_bytes head, codes;
} source;

static int read_source(GifFileType *library, GifByteType *target, int wanted) {
    source *parts = library->UserData;
    ip_bytes *part = parts->head.size ? &parts->head : &parts->codes;
    ip_bytes given = {part->data, ip_min_size((size_t)wanted, part->size)};
    ip_put_bytes(target, given);
    *part = ip_bytes_from(*part, given.size);
    return (int)given.size;
}

static void put_pixel(const gif *file, int index, int channels, uint8_t *pixel) {
    ip_palette_put(&file->palette, (uint8_t)index, ip_color_channels(channels), pixel);
    if (ip_has_alpha(channels))
        pixel[channels - 1] = index == file->transparent ? 0 : UINT8_MAX;
}

// An interlaced frame stores every eighth row, then the fourth ones between, then the second ones, then the rest.
static int row_of(const gif *file, int stored) {
    static const int FIRSTS[] = {0, 4, 2, 1}, STEPS[] = {8, 8, 4, 2};
    for (int pass = 0; file->interlaced && pass < 4; pass++) {
        int rows = (file->area.height - FIRSTS[pass] + STEPS[pass] - 1) / STEPS[pass];
        if (stored < rows)
            return FIRSTS[pass] + stored * STEPS[pass];
        stored -= rows;
    }
    return stored;
}

static bool draw_frame(const gif *file, GifFileType *library, uint8_t *indices, const ip_image *image,
                       ip_error *error) {
    ip_rect area = file->area;
    int channels = image->shape.channels;
    if (DGifGetImageDesc(library) != GIF_OK)
        return ip_fail_damaged(error, "GIF", "its codes are of no valid size");
    for (int stored = 0; stored < area.height; stored++) {
        if (DGifGetLine(library, indices, area.width) != GIF_OK) {
            bool ran_out = library->Error == D_GIF_ERR_EOF_TOO_SOON || ((source *)library->UserData)->codes.size == 0;
            return ran_out ? ip_fail_truncated_at(error, "GIF", stored, area.height)
                           : ip_fail_damaged(error, "GIF", "its codes make no sense");
        }
        uint8_t *pixel = ip_row(image, area.y + row_of(file, stored)) + area.x * channels;
        for (int x = 0; x < area.width; x++, pixel += channels)
            put_pixel(file, indices[x], channels, pixel);
    }
    return true;
}

bool ip_gif_decode(ip_bytes bytes, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                   ip_image *image, ip_error *error) {
    (void)options;
    gif file;
    if (!parse(bytes, &file, error))
        return false;
    if (header->metadata.palette)
        ip_palette_make_levels(&file.palette);
    ip_shape shape = image->shape;
    for (int y = 0; (file.area.width < shape.width || file.area.height < shape.height) && y < shape.height; y++)
        for (int x = 0; x < shape.width; x++)
            put_pixel(&file, ip_max(file.transparent, 0), shape.channels, ip_row(image, y) + x * shape.channels);

    uint8_t head[SCREEN_SIZE + DESCRIPTOR_SIZE - 1] = "GIF89a";
    ip_put_le16(ip_put_le16(head + SCREEN_SIZE + 4, (uint32_t)file.area.width), (uint32_t)file.area.height);
    source parts = {{head, sizeof head}, file.codes};
    int cause = 0;
    uint8_t *indices = ip_arena_take(arena, (size_t)file.area.width);
    GifFileType *library = indices ? DGifOpen(&parts, read_source, &cause) : NULL;
    if (!library)
        return ip_fail_memory(error);
    bool drawn = draw_frame(&file, library, indices, image, error);
    DGifCloseFile(library, &cause);
    return drawn;
}
