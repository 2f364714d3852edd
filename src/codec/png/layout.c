#include "codec/png/layout.h"

// Ancillary, and of letters in the case that the format demands.
static bool may_be_ignored(ip_png_chunk chunk) {
    bool letters = true;
    for (int i = 0; i < 4; i++)
        letters &= (chunk.type[i] | 0x20) >= 'a' && (chunk.type[i] | 0x20) <= 'z';
    return letters && chunk.type[0] >= 'a' && chunk.type[2] <= 'Z';
}

static bool take_palette_chunk(ip_png_chunk chunk, ip_png_layout *found) {
    size_t size = chunk.content.size;
    if (found->ihdr.color_type != IP_PNG_PALETTE || found->image_chunks.size || !size || !ip_png_checksum_holds(chunk))
        return false;
    bool is_palette = ip_png_chunk_is(chunk, "PLTE");
    ip_bytes *place = is_palette ? &found->palette : &found->alphas;
    bool first = !place->size;
    *place = chunk.content;
    return first && (is_palette ? size % 3 == 0 && size / 3 <= IP_PNG_PALETTE_COLORS : size <= found->palette.size / 3);
}

bool ip_png_find_layout(ip_bytes file, ip_png_layout *found) {
    ip_error ignored;
    *found = (ip_png_layout){0};
    if (!ip_png_read_ihdr(file, &found->ihdr, &ignored) || found->ihdr.depth != 8 || found->ihdr.interlaced)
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
            return !lacks_palette && !chunk.content.size && ip_png_checksum_holds(chunk);
        } else if (ip_png_chunk_is(chunk, "PLTE") || ip_png_chunk_is(chunk, "tRNS")) {
            if (!take_palette_chunk(chunk, found))
                return false;
        } else if (!may_be_ignored(chunk)) {
            return false;
        }
    }
    return false;
}
