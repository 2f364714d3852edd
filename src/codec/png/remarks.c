// Picks the chunks that an output takes over from a PNG, and restates those that would be untrue there.
#include "codec/formats.h"
#include "codec/metadata/exif.h"
#include "codec/png/metadata.h"

#include <stdio.h>

typedef struct picker {
    const ip_metadata *input;
    const ip_destination *destination;
    const ip_metadata *output;
    int depth, color_type; // the input's
    ip_bytes palette;
    bool has_coded;
    bool has_background, has_density, states_colors; // among what was picked
    uint8_t *start;                                  // NULL while the size is being measured
    size_t size;
} picker;

static void put_chunk(picker *self, const void *type, ip_bytes content) {
    if (self->start) {
        ip_put_bytes(self->start + self->size + IP_PNG_CHUNK_HEAD, content);
        ip_png_seal_chunk(self->start + self->size, type, content.size);
    }
    self->size += content.size + IP_PNG_CHUNK_OVERHEAD;
}

static bool is_resolution(ip_png_chunk text) {
    return ip_png_has_keyword(text, "exif:XResolution") || ip_png_has_keyword(text, "exif:YResolution");
}

// ImageMagick repeats EXIF's values as texts. Returns 0 for one that stays true.
static int restated_number(const picker *self, ip_png_chunk text) {
    static const char *const SIDES[][2] = {{"exif:PixelXDimension", "exif:PixelYDimension"},
                                           {"exif:ExifImageWidth", "exif:ExifImageLength"},
                                           {"exif:ImageWidth", "exif:ImageLength"}};
    ip_shape shape = self->destination->shape;
    for (size_t i = 0; i < IP_COUNT_OF(SIDES); i++)
        for (int side = 0; side < 2; side++)
            if (ip_png_has_keyword(text, SIDES[i][side]))
                return side ? shape.height : shape.width;
    if (is_resolution(text))
        return self->destination->dpi;
    if (ip_png_has_keyword(text, "exif:ResolutionUnit"))
        return self->destination->dpi ? IP_TIFF_INCH : 0;
    if (ip_png_has_keyword(text, "exif:Orientation") || ip_png_has_keyword(text, "tiff:Orientation"))
        return self->input->orientation > 1 ? self->output->orientation : 0;
    return self->destination->changes.in_srgb && ip_png_has_keyword(text, "exif:ColorSpace");
}

static void put_text(picker *self, ip_png_chunk text) {
    char restated[64];
    int number = restated_number(self, text);
    if (number) {
        int size = snprintf(restated, sizeof restated, "%s%c%d", (const char *)text.content.data, 0, number);
        put_chunk(self, "tEXt", (ip_bytes){(const uint8_t *)restated, (size_t)size});
    } else if (is_resolution(text) && self->destination->changes.swapped_axes && text.content.size <= sizeof restated) {
        memcpy(restated, text.content.data, text.content.size);
        restated[strlen("exif:")] ^= 'X' ^ 'Y';
        put_chunk(self, text.type, (ip_bytes){(const uint8_t *)restated, text.content.size});
    } else if (!ip_bytes_match(text.content, 0, IP_LITERAL("exif:thumbnail:"))) {
        put_chunk(self, text.type, text.content);
    }
}

static void put_background(picker *self, ip_bytes stated) {
    bool has_palette = self->color_type == IP_PNG_PALETTE;
    size_t size = has_palette ? 1 : self->color_type & IP_PNG_RGB ? 6 : 2;
    if (self->has_background || stated.size != size || (has_palette && stated.data[0] >= self->palette.size / 3))
        return;
    self->has_background = true;
    if (self->output->palette) {
        put_chunk(self, "bKGD", stated);
        return;
    }
    uint32_t levels[3], maximum = (1U << self->depth) - 1;
    uint32_t white = (uint32_t)ip_top_level(self->destination->shape.sample);
    for (size_t c = 0; c < 3; c++)
        levels[c] = has_palette ? self->palette.data[3 * stated.data[0] + c]
                                : ((ip_get_be16(stated.data + 2 * c % size) & maximum) * white + maximum / 2) / maximum;
    bool is_gray = self->destination->shape.channels < 3;
    if (is_gray)
        levels[0] = (299 * levels[0] + 587 * levels[1] + 114 * levels[2] + 500) / 1000;
    uint8_t restated[6];
    for (size_t c = 0; c < 3; c++)
        ip_put_be16(restated + 2 * c, levels[c]);
    put_chunk(self, "bKGD", (ip_bytes){restated, is_gray ? 2 : 6});
}

// Whether the chunks that state colours are still true, and whether they say all that the output's profile would.
static bool keeps_colors(const picker *self) {
    return !self->destination->changes.in_srgb && ip_bytes_equal(self->output->icc, self->input->icc);
}

static bool chunks_replace_profile(const picker *self) {
    return keeps_colors(self) && (self->input->icc_is_derived || !self->input->icc.size);
}

// Returns whether the chunk states the colours.
static bool pick(picker *self, ip_png_chunk chunk) {
    bool wants_all = self->destination->policy == IP_METADATA_ALL;
    bool is_gray = !(self->color_type & IP_PNG_RGB),
         stays_gray_or_rgb = is_gray == (self->destination->shape.channels < 3 && !self->output->palette);
    ip_png_role role = ip_png_role_of(chunk);
    if (role == IP_PNG_STORES || !ip_png_checksum_holds(chunk) ||
        (self->destination->dpi && ip_png_chunk_is(chunk, "pHYs")))
        return false;
    bool states_colors = ip_png_chunk_is(chunk, "iCCP")
                             ? chunks_replace_profile(self) && stays_gray_or_rgb && self->has_coded
                         : ip_png_chunk_is(chunk, "sRGB") ? chunks_replace_profile(self)
                                                          : role == IP_PNG_COLORS && keeps_colors(self);
    if (states_colors ||
        (wants_all && (role == IP_PNG_PLACES || role == IP_PNG_CANVAS) && !self->destination->changes.moved))
        put_chunk(self, chunk.type, chunk.content);
    else if (wants_all && role == IP_PNG_BACKGROUND)
        put_background(self, chunk.content);
    else if (wants_all && role == IP_PNG_REMARKS)
        put_text(self, chunk);
    self->has_density |= ip_png_chunk_is(chunk, "pHYs") && role == IP_PNG_PLACES && self->output->has_placement;
    return states_colors;
}

static void pick_all(picker *self) {
    enum { DEPTH_AT = 8, COLOR_TYPE_AT = 9, FULL_RANGE = 1 };
    const ip_metadata *input = self->input, *output = self->output;
    ip_bytes chunks = input->remarks_format == IP_FORMAT_PNG ? input->remarks : (ip_bytes){0};
    size_t offset = 0;
    for (ip_png_chunk chunk; ip_png_next_chunk(chunks, &offset, &chunk);) {
        self->has_coded |= ip_png_chunk_is(chunk, "cICP");
        self->palette = ip_png_chunk_is(chunk, "PLTE") ? chunk.content : self->palette;
    }
    if (chunks.size) {
        self->depth = chunks.data[IP_PNG_CHUNK_HEAD + DEPTH_AT];
        self->color_type = chunks.data[IP_PNG_CHUNK_HEAD + COLOR_TYPE_AT];
    }
    offset = 0;
    for (ip_png_chunk chunk; ip_png_next_chunk(chunks, &offset, &chunk);)
        self->states_colors |= pick(self, chunk);

    if (output->hdr_curve && !self->states_colors)
        put_chunk(self, "cICP",
                  (ip_bytes){(const uint8_t[]){output->hdr_primaries, output->hdr_curve, 0, FULL_RANGE}, 4});
    if (output->aspect_x && !self->has_density) {
        uint8_t density[IP_PNG_PHYS_BYTES] = {0};
        ip_put_be32(ip_put_be32(density, output->aspect_x), output->aspect_y);
        put_chunk(self, "pHYs", (ip_bytes){density, sizeof density});
    }
}

bool ip_png_remarks_for_output(const ip_metadata *input, const ip_destination *destination, ip_arena *arena,
                               ip_metadata *output, ip_error *error) {
    picker measured = {.input = input, .destination = destination, .output = output}, written = measured;
    pick_all(&measured);
    if (measured.size) {
        written.start = ip_arena_take(arena, measured.size);
        if (!written.start)
            return ip_fail_memory(error);
        pick_all(&written);
    }
    if (written.states_colors && chunks_replace_profile(&written))
        output->icc = (ip_bytes){0};
    if (written.has_density)
        output->dpi_x = output->dpi_y = 0;
    output->remarks = (ip_bytes){written.start, written.size};
    output->remarks_format = IP_FORMAT_PNG;
    return true;
}
