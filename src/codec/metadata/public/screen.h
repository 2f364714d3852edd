// What the parts of `--metadata public` share. Each part reads a block and writes a new one of what it understood and
// found harmless, so that no byte passes unread.
#pragma once

#include "codec/bytes.h"
#include "codec/codec.h"
#include "core/text.h"

typedef struct ip_screen {
    ip_arena *arena;
    bool left_out;          // something that is not known to be private, but could not be checked
    const char *unreadable; // names a damaged block, which may have held the copyright
    bool out_of_memory;
} ip_screen;

// Moves what was written into the arena.
ip_bytes ip_screen_keep(ip_screen *screen, ip_text *written);

// Whether a property's name, such as `drone-dji:GpsLatitude`, tells of a place, a serial number or a maker's notes.
bool ip_is_private_name(ip_bytes name);

// Whether a text is data in base64 or hexadecimal digits.
bool ip_is_encoded_data(ip_bytes text);

// Cameras and programs write fields into comments, as in `Serial Number: 17`. This passes over zeros, so it reads
// UTF-16 too.
bool ip_has_private_field(ip_bytes comment);

// Whether a comment of 8-bit characters can be passed on. The screen remembers one that cannot.
bool ip_screen_comment(ip_screen *screen, ip_bytes comment);

// Each of these gives what is left of a block, which may be nothing.
ip_bytes ip_screen_exif(ip_screen *screen, ip_bytes exif);
ip_bytes ip_screen_xmp(ip_screen *screen, ip_bytes xmp);
ip_bytes ip_screen_iptc(ip_screen *screen, ip_bytes iptc);
ip_bytes ip_screen_photoshop(ip_screen *screen, ip_bytes resources);

// And these change a format's remarks, and what the metadata says of them.
void ip_screen_jpeg_remarks(ip_screen *screen, ip_metadata *metadata);
void ip_screen_png_remarks(ip_screen *screen, ip_metadata *metadata);
void ip_screen_tiff_remarks(ip_screen *screen, ip_metadata *metadata);
