// EXIF blocks, which start at their TIFF header.
#pragma once

#include "codec/metadata/directory.h"
#include "core/image.h"

typedef struct ip_exif_summary {
    bool readable; // its first directory is whole
    bool damaged;
    int orientation;     // 1 when there is no valid one
    double dpi_x, dpi_y; // 0 when unknown
} ip_exif_summary;

// An empty block is neither readable nor damaged.
ip_exif_summary ip_exif_summarise(ip_bytes exif);

// A copy that describes an output: with its orientation and size, and without the thumbnail, which shows the picture
// as it was. Everything else stays at its offset, since maker notes depend on that. A block that is not readable
// gives one that holds only the orientation, or nothing when that is 1.
bool ip_exif_for_output(ip_bytes exif, int orientation, ip_shape shape, ip_arena *arena, ip_bytes *output,
                        ip_error *error);

// Whether a tag of a first directory tells about the picture, and not about how a TIFF file stores it.
bool ip_exif_is_descriptive(uint32_t tag);

// A block made of a TIFF file's descriptive tags and its EXIF and GPS directories. Empty when it has none.
bool ip_exif_from_tiff(ip_bytes file, ip_arena *arena, ip_bytes *exif, ip_error *error);
