// What a TIFF holds beside the pixels of a page. libtiff passes over most of it, so the directories are read
// here.
#pragma once

#include "codec/codec.h"
#include "codec/metadata/directory.h"

// Adds the metadata and the notes to a header that has its shape and storage. For a file that is read alone, it fails
// when a later page is cut off.
bool ip_tiff_survey(const ip_directory *first, ip_arena *arena, ip_header *header, ip_error *error);

#define IP_TIFF_PREVIEWS "its previews of lower resolution"

typedef enum ip_tiff_kind { IP_TIFF_PAGE, IP_TIFF_PREVIEW, IP_TIFF_MASK } ip_tiff_kind;

ip_tiff_kind ip_tiff_kind_of(const ip_directory *directory);

typedef struct ip_tiff_pixels {
    uint64_t size, end;
    bool is_listed; // the lists of offsets and sizes are both there
} ip_tiff_pixels;

// `steps` counts down, since pages may share their lists or form a ring.
ip_tiff_pixels ip_tiff_measure_pixels(const ip_directory *page, int64_t *steps);

// Whether a list of offsets or sizes lies outside the file.
bool ip_tiff_lacks_lists(const ip_directory *page);

// How many pictures the first directory stands for, if it is the only one.
uint64_t ip_tiff_count_slices(const ip_directory *first, ip_tiff_pixels pixels);
