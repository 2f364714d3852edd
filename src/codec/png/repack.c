// A PNG's image data and frames as they are, with other metadata.
#include "codec/bytes.h"
#include "codec/png/frame.h"
#include "codec/png/png.h"

static bool holds_pixels(ip_png_chunk chunk) {
    return ip_png_chunk_is(chunk, "IDAT") || ip_png_chunk_is(chunk, "acTL") || ip_png_chunk_is(chunk, "fcTL") ||
           ip_png_chunk_is(chunk, "fdAT");
}

static ip_bytes whole_of(ip_png_chunk chunk) {
    return (ip_bytes){chunk.content.data - IP_PNG_CHUNK_HEAD, chunk.content.size + IP_PNG_CHUNK_OVERHEAD};
}

bool ip_png_repack(const ip_original *original, const ip_metadata *metadata, const ip_encode_options *options,
                   ip_arena *arena, ip_encoded *file, ip_error *error) {
    (void)options;
    if (ip_original_moves(original))
        return true;
    const ip_metadata *input = &original->header->metadata;
    ip_png_storage storage = {.packs_hard = true};
    uint8_t *start = ip_arena_take(arena, original->file.size), *at = start;
    if (!start)
        return ip_fail_memory(error);
    if (!ip_png_read_ihdr(original->file, &storage.ihdr, error))
        return false;
    size_t offset = IP_PNG_AFTER_IHDR, early_end = 0;
    for (ip_png_chunk chunk; ip_png_next_chunk(original->file, &offset, &chunk) && !ip_png_chunk_is(chunk, "IEND");) {
        if (holds_pixels(chunk))
            at = ip_put_bytes(at, whole_of(chunk));
        early_end = !early_end && ip_png_chunk_is(chunk, "IDAT") ? offset : early_end;
    }
    file->body = (ip_bytes){start, (size_t)(at - start)};

    ip_bytes early = ip_bytes_from((ip_bytes){original->file.data, early_end}, IP_PNG_AFTER_IHDR);
    if (storage.ihdr.color_type == IP_PNG_PALETTE)
        storage.colors = ip_png_find_chunk(early, "PLTE");
    storage.transparency = ip_png_find_chunk(early, "tRNS");
    storage.background = ip_png_find_chunk(input->remarks, "bKGD");
    if (!input->icc_is_derived && ip_bytes_equal(metadata->icc, input->icc))
        storage.profile = ip_png_find_chunk(early, "iCCP");
    storage.packs_xmp = input->xmp.size && !ip_bytes_contain(original->file, input->xmp);
    return ip_png_frame_stored(&storage, metadata, arena, file, error);
}
