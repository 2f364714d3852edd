// What becomes of each tag of a TIFF's first directory.
#pragma once

#include "codec/metadata/directory.h"

typedef enum ip_tag_role {
    IP_TAG_STORES,    // the reader uses it up, and a writer states its own
    IP_TAG_DESCRIBES, // any format carries it, as EXIF
    IP_TAG_REMARKS,   // a TIFF carries it
    IP_TAG_PLACES,    // a TIFF carries it while the pixels stay where they are
    IP_TAG_IS_LOST,
} ip_tag_role;

// `is_sound` is what ip_directory_entry said.
ip_tag_role ip_tiff_role_of(const ip_directory *first, const ip_entry *entry, bool is_sound);

// Whether its bytes mean the same in another file, and one that is no BigTIFF.
bool ip_tiff_has_plain_values(const ip_entry *entry);

// How many pictures the description says that the file holds, as ImageJ's does; at least 1.
uint64_t ip_tiff_described_pictures(const ip_directory *first);

// Whether the tag would be untrue in a file that lacks some of the pages.
bool ip_tiff_tells_of_all_pages(const ip_directory *page, uint32_t tag);
