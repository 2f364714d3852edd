// The chunks that make no pixels.
#pragma once

#include "codec/bytes.h"
#include "codec/png/chunks.h"

typedef enum ip_png_role {
    IP_PNG_STORES,     // how the pixels are stored, or figures derived from them
    IP_PNG_IS_READ,    // it goes into ip_metadata, and is written from there
    IP_PNG_COLORS,     // a PNG carries it while the colours keep their meaning
    IP_PNG_BACKGROUND, // a PNG carries it, restated for its own samples
    IP_PNG_REMARKS,    // a PNG carries it
    IP_PNG_PLACES,     // a PNG carries it while the pixels stay where they are
    IP_PNG_CANVAS,     // the same, but it is only an editor's working state
    IP_PNG_GAIN_MAP,
    IP_PNG_IS_LOST, // unknown, and marked as unsafe to copy
} ip_png_role;

ip_png_role ip_png_role_of(ip_png_chunk chunk);

// How the keyword starts of a text that holds a block in hexadecimal digits.
#define IP_PNG_RAW_PROFILE "Raw profile type "

static inline bool ip_png_is_text(ip_png_chunk chunk) {
    return ip_png_chunk_is(chunk, "tEXt") || ip_png_chunk_is(chunk, "zTXt") || ip_png_chunk_is(chunk, "iTXt");
}

static inline bool ip_png_has_keyword(ip_png_chunk text, const char *keyword) {
    return ip_bytes_match(text.content, 0, (ip_bytes){(const uint8_t *)keyword, strlen(keyword) + 1});
}

// What a file's chunks add up to. It starts zeroed but for `header` and `arena`.
typedef struct ip_png_findings {
    ip_header *header;
    ip_arena *arena;
    size_t inflated; // what compressed metadata has grown to, against the limit
    bool has_any_to_carry;
    ip_bytes coded, gamma, chromaticities, orientation;
    bool says_srgb;
    ip_bytes exif_as_text, xmp_as_text, icc_as_text; // ImageMagick's and Exiv2's way
} ip_png_findings;

bool ip_png_read_metadata(ip_png_chunk chunk, ip_png_findings *found, ip_error *error);

// What a text chunk says, or the block that it holds. Damage is named in the header's `uncarried`.
bool ip_png_unpack_text(ip_png_chunk chunk, ip_png_findings *found, ip_bytes *text, ip_error *error);

// After the last chunk, once the header has its shape. `chunks` are all from IHDR on.
bool ip_png_finish_metadata(const ip_png_findings *found, ip_bytes chunks, ip_error *error);
