#include "codec/png/decode/layout.h"

// Ancillary, and of letters in the case that the format demands.
static bool may_be_ignored(ip_png_chunk chunk) {
    bool letters = true;
    for (int i = 0; i < 4; i++)
        letters &= (chunk.type[i] | 0x20) >= 'a' && (chunk.type[i] | 0x20) <= 'z';
    return letters && chunk.type[0] >= 'a' && chunk.type[2] <= 'Z';
}

static bool is_regular_palette(ip_bytes content, const ip_png_layout *found) {
    return found->ihdr.color_type == IP_PNG_PALETTE && content.size % 3 == 0 &&
           content.size / 3 <= IP_PNG_PALETTE_COLORS;
}

// Alphas for colours that an index can name, or one colour that a pixel can have.
static bool is_regular_transparency(ip_bytes content, const ip_png_layout *found) {
    size_t levels = (size_t)1 << found->ihdr.depth;
    if (found->ihdr.color_type == IP_PNG_PALETTE)
        return content.size <= ip_min_size(found->palette.size / 3, levels);
    bool regular = !ip_has_alpha(found->ihdr.samples) && content.size == 2 * (size_t)found->ihdr.samples;
    for (size_t i = 0; regular && i < content.size; i += 2)
        regular = content.data[i] == 0 && content.data[i + 1] < levels;
    return regular;
}

static bool take_color_chunk(ip_png_chunk chunk, ip_png_layout *found) {
    bool is_palette = ip_png_chunk_is(chunk, "PLTE");
    ip_bytes *place = is_palette ? &found->palette : &found->transparency;
    if (place->size || found->image_chunks.size || !chunk.content.size || !ip_png_checksum_holds(chunk))
        return false;
    *place = chunk.content;
    return (is_palette ? is_regular_palette : is_regular_transparency)(chunk.content, found);
}

bool ip_png_find_layout(ip_bytes file, int channels, ip_png_layout *found) {
    ip_error ignored;
    *found = (ip_png_layout){0};
    if (!ip_png_read_ihdr(file, &found->ihdr, &ignored) || found->ihdr.interlaced)
        return false;
    ip_png_chunk chunk;
    for (size_t start = IP_PNG_AFTER_IHDR, end = start; ip_png_next_chunk(file, &end, &chunk); start = end) {
        if (chunk.content.size > IP_PNG_LARGEST_NUMBER)
            return false;
        if (ip_png_chunk_is(chunk, "IDAT")) {
            if (!found->image_chunks.size)
                found->image_chunks.data = file.data + start;
            if (found->image_chunks.data + found->image_chunks.size != file.data + start)
                return false;
            found->image_chunks.size += end - start;
            found->image_chunk_count++;
        } else if (ip_png_chunk_is(chunk, "IEND")) {
            bool lacks_palette = found->ihdr.color_type == IP_PNG_PALETTE && !found->palette.size;
            if (channels == 1)
                found->palette = found->transparency = (ip_bytes){0};
            return !lacks_palette && !chunk.content.size && ip_png_checksum_holds(chunk);
        } else if (ip_png_chunk_is(chunk, "PLTE") || ip_png_chunk_is(chunk, "tRNS")) {
            if (!take_color_chunk(chunk, found))
                return false;
        } else if (!may_be_ignored(chunk)) {
            return false;
        }
    }
    return false;
}

ip_shape ip_png_stored_shape(const ip_png_layout *layout) {
    const ip_png_ihdr *ihdr = &layout->ihdr;
    return (ip_shape){.width = (int)ip_divide_up((size_t)ihdr->width * (size_t)ihdr->depth, 8),
                      .height = (int)ihdr->height,
                      .channels = ihdr->samples};
}

bool ip_png_needs_colors(const ip_png_layout *layout) {
    return layout->palette.size || layout->transparency.size || layout->ihdr.depth < 8;
}
