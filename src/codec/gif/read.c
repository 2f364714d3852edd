// A GIF's first frame, or any one by itself. giflib unpacks the indices.
#include "codec/gif/blocks.h"

#include <gif_lib.h>

static bool offer_palette(ip_palette palette, int transparent, const ip_decode_options *options, ip_arena *arena,
                          ip_header *header, ip_error *error) {
    palette.alpha_count = transparent + 1;
    palette.count = ip_max(palette.count, palette.alpha_count);
    memset(palette.alphas, UINT8_MAX, (size_t)ip_max(transparent, 0));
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
    ip_gif file;
    if (!ip_gif_walk(bytes, NULL, &file, error))
        return false;
    ip_palette palette;
    ip_gif_palette_of(&file.first, &palette);
    if (!offer_palette(palette, file.first.transparent, options, arena, header, error) ||
        (file.profile_blocks.size && !join_blocks(file.profile_blocks, arena, &header->metadata.icc, error)))
        return false;
    header->metadata.xmp = file.xmp;
    ip_take_trailer(&header->metadata, file.has_trailer ? file.rest : (ip_bytes){0});
    header->storage.has_palette = ip_palette_channels(&palette) == 3;
    header->notes = (file.frames > 1 ? IP_NOTE_FIRST_FRAME : 0) | (file.has_trailer ? 0 : IP_NOTE_NO_END_MARKER);
    // A frame that sticks out of the screen enlarges it.
    ip_rect area = file.first.area;
    return ip_header_set_shape(header, ip_max((int)ip_get_le16(bytes.data + 6), area.x + area.width),
                               ip_max((int)ip_get_le16(bytes.data + 8), area.y + area.height),
                               ip_palette_channels(&palette) + file.first.has_alpha, options, error);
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

// The pixel that each index stands for.
typedef struct colors {
    uint8_t pixels[IP_PALETTE_SIZE][IP_MAX_CHANNELS];
} colors;

static void make_colors(const ip_frame *frame, int channels, bool wants_indices, colors *table) {
    ip_palette palette;
    ip_gif_palette_of(wants_indices ? &(ip_frame){0} : frame, &palette);
    for (int index = 0; index < IP_PALETTE_SIZE; index++) {
        ip_palette_put(&palette, (uint8_t)index, ip_color_channels(channels), table->pixels[index]);
        table->pixels[index][ip_color_channels(channels)] = index == frame->transparent ? 0 : UINT8_MAX;
    }
}

IP_SPECIALISED void color_row(const colors *table, const uint8_t *indices, int count, size_t channels, uint8_t *row) {
    for (int x = 0; x < count; x++, row += channels)
        memcpy(row, table->pixels[indices[x]], channels);
}

// An interlaced frame stores every eighth row, then the fourth ones between, then the second ones, then the rest.
static int row_of(const ip_frame *frame, int stored) {
    static const int FIRSTS[] = {0, 4, 2, 1}, STEPS[] = {8, 8, 4, 2};
    for (int pass = 0; frame->interlaced && pass < 4; pass++) {
        int rows = (frame->area.height - FIRSTS[pass] + STEPS[pass] - 1) / STEPS[pass];
        if (stored < rows)
            return FIRSTS[pass] + stored * STEPS[pass];
        stored -= rows;
    }
    return stored;
}

static bool draw_rows(const ip_frame *frame, const colors *table, GifFileType *library, uint8_t *indices,
                      const ip_image *image, ip_error *error) {
    ip_rect area = frame->area;
    int channels = image->shape.channels;
    if (DGifGetImageDesc(library) != GIF_OK)
        return ip_fail_damaged(error, "GIF", "its codes are of no valid size");
    for (int stored = 0; stored < area.height; stored++) {
        if (DGifGetLine(library, indices, area.width) != GIF_OK) {
            bool ran_out = library->Error == D_GIF_ERR_EOF_TOO_SOON || ((source *)library->UserData)->codes.size == 0;
            return ran_out ? ip_fail_truncated_at(error, "GIF", stored, area.height)
                           : ip_fail_damaged(error, "GIF", "its codes make no sense");
        }
        uint8_t *row = ip_row(image, area.y + row_of(frame, stored)) + area.x * channels;
        if (channels == 4) // faster as constants
            color_row(table, indices, area.width, 4, row);
        else if (channels == 3)
            color_row(table, indices, area.width, 3, row);
        else
            color_row(table, indices, area.width, (size_t)channels, row);
    }
    return true;
}

static bool draw_frame(const ip_frame *frame, const colors *table, ip_arena *arena, const ip_image *image,
                       ip_error *error) {
    uint8_t head[IP_GIF_SCREEN_SIZE + IP_GIF_DESCRIPTOR_SIZE - 1] = "GIF89a";
    ip_put_le16(ip_put_le16(head + IP_GIF_SCREEN_SIZE + 4, (uint32_t)frame->area.width), (uint32_t)frame->area.height);
    source parts = {{head, sizeof head}, frame->coded};
    int cause = 0;
    uint8_t *indices = ip_arena_take(arena, (size_t)frame->area.width);
    GifFileType *library = indices ? DGifOpen(&parts, read_source, &cause) : NULL;
    if (!library)
        return ip_fail_memory(error);
    bool drawn = draw_rows(frame, table, library, indices, image, error);
    DGifCloseFile(library, &cause);
    return drawn;
}

bool ip_gif_decode(ip_bytes bytes, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                   ip_image *image, ip_error *error) {
    (void)options;
    ip_gif file;
    if (!ip_gif_walk(bytes, NULL, &file, error))
        return false;
    ip_shape shape = image->shape;
    ip_rect area = file.first.area;
    colors table;
    make_colors(&file.first, shape.channels, header->metadata.palette, &table);
    const uint8_t *around = table.pixels[ip_max(file.first.transparent, 0)];
    for (int y = 0; (area.width < shape.width || area.height < shape.height) && y < shape.height; y++)
        for (int x = 0; x < shape.width; x++)
            memcpy(ip_row(image, y) + x * shape.channels, around, (size_t)shape.channels);
    return draw_frame(&file.first, &table, arena, image, error);
}

bool ip_gif_decode_frame(const ip_page *page, const ip_decode_options *options, ip_arena *arena, ip_image *patch,
                         ip_error *error) {
    (void)options;
    ip_frame alone = page->frame;
    alone.area.x = alone.area.y = 0;
    colors table;
    make_colors(&alone, patch->shape.channels, false, &table);
    return draw_frame(&alone, &table, arena, patch, error);
}
