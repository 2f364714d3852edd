// EXIF blocks, which start at their TIFF header.
#pragma once

#include "codec/codec.h"
#include "codec/metadata/directory.h"

enum {
    IP_EXIF_SRGB = 1,
};

// Takes off JPEG's name for the segment, which some writers carry into other formats.
ip_bytes ip_exif_without_prefix(ip_bytes exif);

typedef struct ip_exif_summary {
    bool readable; // its first directory is whole
    bool damaged, has_orientation;
    int orientation;     // 1 when there is no valid one
    double dpi_x, dpi_y; // 0 when unknown
} ip_exif_summary;

// An empty block is neither readable nor damaged.
ip_exif_summary ip_exif_summarise(ip_bytes exif);

// A copy that describes an output: with its orientation, size, resolution and colour space, and without thumbnails,
// which show the picture as it was. Everything else stays at its offset, since maker notes depend on that. A block that
// is not readable gives one that holds only the orientation, or nothing when that is 1.
bool ip_exif_for_output(ip_bytes exif, int orientation, const ip_destination *destination, ip_arena *arena,
                        ip_bytes *output, ip_error *error);

// Replaces a block, which may be empty, with one that states this resolution. All else stays at its offset.
bool ip_exif_state_dpi(ip_bytes *exif, int dpi, ip_arena *arena, ip_error *error);

// Where the last of the directories and values ends that belong to a first directory.
size_t ip_exif_extent(const ip_directory *first);

// Gives the metadata a block made of a TIFF file's descriptive tags and its EXIF and GPS directories, if it has any.
bool ip_exif_from_tiff(const ip_directory *first, ip_arena *arena, ip_metadata *metadata, ip_error *error);
