#include "codec/formats.h"
#include "codec/palette.h"
#include "codec/png/decode/decoder.h"
#include "codec/png/metadata.h"
#include "codec/png/png.h"

// What the chunks after IHDR add up to.
typedef struct survey {
    size_t image_data_bytes, end;
    ip_png_findings metadata;
    bool seen_image_data, transparent;
    uint32_t frames;
    bool still_is_a_frame;
    ip_png_chunk colors, alphas; // the first PLTE, and the first tRNS after it
} survey;

static void note_early_chunk(ip_png_chunk chunk, survey *found) {
    ip_png_chunk *wanted = found->colors.type ? &found->alphas : &found->colors;
    if (!wanted->type && ip_png_chunk_is(chunk, found->colors.type ? "tRNS" : "PLTE"))
        *wanted = chunk;
    if (ip_png_chunk_is(chunk, "tRNS"))
        found->transparent = true;
    else if (ip_png_chunk_is(chunk, "acTL") && chunk.content.size >= 4)
        found->frames = ip_png_number(chunk.content.data);
    else if (ip_png_chunk_is(chunk, "fcTL"))
        found->still_is_a_frame = true;
}

static bool survey_chunks(ip_bytes file, survey *found, ip_error *error) {
    for (ip_png_chunk chunk; ip_png_next_chunk(file, &found->end, &chunk);) {
        if (ip_png_chunk_is(chunk, "IEND"))
            return found->seen_image_data || ip_fail(error, IP_ERROR_INPUT, "PNG is damaged: it has no image data");
        if (ip_png_chunk_is(chunk, "IDAT")) {
            found->seen_image_data = true;
            found->image_data_bytes += chunk.content.size;
            continue;
        }
        if (!found->seen_image_data)
            note_early_chunk(chunk, found);
        if (!ip_png_read_metadata(chunk, &found->metadata, error))
            return false;
    }
    return ip_fail(error, IP_ERROR_INPUT, "PNG is truncated: the file ends after %zu bytes, before its last chunk",
                   file.size);
}

// Decoding finds fault with a bad PLTE, and passes over a bad tRNS.
static bool offer_palette(const survey *found, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                          ip_error *error) {
    ip_bytes colors = found->colors.content, alphas = found->alphas.content;
    ip_palette palette = {.count = (int)ip_min_size(colors.size / 3, IP_PALETTE_SIZE)};
    ip_put_bytes((uint8_t *)palette.colors, (ip_bytes){colors.data, 3 * (size_t)palette.count});
    if (alphas.size && alphas.size <= (size_t)palette.count && ip_png_checksum_holds(found->alphas)) {
        palette.alpha_count = (int)alphas.size;
        ip_put_bytes(palette.alphas, alphas);
    }
    return ip_header_offer_palette(header, &palette, options, arena, error);
}

bool ip_png_read_header(ip_bytes file, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                        ip_error *error) {
    *header = (ip_header){.format = IP_FORMAT_PNG, .metadata.orientation = 1};
    ip_png_ihdr ihdr;
    survey found = {.end = IP_PNG_AFTER_IHDR, .metadata = {.header = header, .arena = arena}};
    if (!ip_png_read_ihdr(file, &ihdr, error) || !ip_check_size(ihdr.width, ihdr.height, options->max_pixels, error) ||
        !survey_chunks(file, &found, error))
        return false;

    size_t row_bytes = ip_divide_up((size_t)ihdr.width * (size_t)(ihdr.samples * ihdr.depth), 8);
    if (row_bytes * ihdr.height / IP_PNG_BEST_RATIO > found.image_data_bytes)
        return ip_fail(error, IP_ERROR_INPUT, "PNG is truncated: %zu bytes of image data cannot hold %ux%u pixels",
                       found.image_data_bytes, ihdr.width, ihdr.height);

    int channels = ihdr.color_type == IP_PNG_PALETTE ? 3 : ihdr.samples;
    if (found.transparent && !ip_has_alpha(channels))
        channels++;
    header->shape = (ip_shape){.width = (int)ihdr.width, .height = (int)ihdr.height, .channels = channels};
    ip_header_set_depth(header, (1U << ihdr.depth) - 1, options->keep_depth);
    if (found.frames > (found.still_is_a_frame ? 1 : 0))
        header->notes |= IP_NOTE_FIRST_FRAME;
    // libpng holds a few rows of up to 16 bits a sample, and may run after the fast reader.
    header->decoder_bytes =
        ip_png_fast_decoder_bytes(header->shape) + 4 * (size_t)ip_row_bytes(header->shape) + (64 << 10);
    header->storage.has_palette = ihdr.color_type == IP_PNG_PALETTE;
    ip_take_trailer(&header->metadata, ip_bytes_from(file, found.end));
    ip_bytes chunks = {file.data + IP_PNG_SIGNATURE_BYTES, found.end - IP_PNG_SIGNATURE_BYTES};
    return ip_png_finish_metadata(&found.metadata, chunks, error) &&
           (!header->storage.has_palette || offer_palette(&found, options, arena, header, error));
}
