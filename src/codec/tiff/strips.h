// The coded pixels of a TIFF that is being written.
#pragma once

#include "codec/forms.h"
#include "codec/metadata/directory.h"
#include "codec/pages/list.h"

typedef struct ip_tiff_strips {
    int count;
    uint32_t *sizes;
    ip_bytes data;
    bool are_tiles, has_short_sizes;

    // How they are coded: as the tags of `source` say, if that has any, or else as the rest does.
    ip_directory source;
    ip_form form;
    int rows, compression;
    bool holds_differences, big_endian;
} ip_tiff_strips;

bool ip_tiff_compress(const ip_image *image, const ip_metadata *metadata, bool optimize, bool big_endian,
                      ip_arena *arena, ip_tiff_strips *strips, ip_error *error);

// Takes those of a page, as ip_directory_of_page finds it. Their `count` is 0 where they would not be valid in another
// file.
bool ip_tiff_take_strips(ip_bytes file, ip_tiff_page place, ip_arena *arena, ip_tiff_strips *strips, ip_error *error);

// Whether a tag says how strips are coded, apart from where they are.
bool ip_tiff_tag_is_layout(uint32_t tag);
