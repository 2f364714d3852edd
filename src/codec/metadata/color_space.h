// Colours that a file states by numbers in place of a profile. Each such statement becomes an ICC profile, so that
// nothing after the readers knows of any other way.
#pragma once

#include "codec/codec.h"
#include "codec/metadata/directory.h"

typedef enum ip_curve { IP_CURVE_SRGB, IP_CURVE_POWER, IP_CURVE_TABLE, IP_CURVE_PQ, IP_CURVE_HLG } ip_curve;

enum { IP_TABLE_LEVELS = 256, IP_WHITE = 3 };

typedef struct ip_color_space {
    double points[4][2]; // x and y of red, green, blue and white
    ip_curve curve;
    double powers[3];                    // light is the level to this power
    uint16_t tables[3][IP_TABLE_LEVELS]; // the light of each level
    bool narrow_range;                   // black is 16 and white 235
    uint8_t coded_primaries, coded_curve;
} ip_color_space;

// The other functions start from this.
void ip_color_space_srgb(ip_color_space *space);
void ip_color_space_set_power(ip_color_space *space, double power);

// By the numbers of ITU-T H.273, as in HEIF's nclx and PNG's cICP. A number that it does not know means sRGB's.
void ip_color_space_coded(ip_color_space *space, int primaries, int curve);

// From the first directory of EXIF or of a TIFF file. False when that states nothing but sRGB.
bool ip_exif_color_space(const ip_directory *first, ip_color_space *space);

// Gives a header that has its shape the profile, which depends on `space` alone. Colours that are nearly sRGB get none,
// and nor do numbers that make no sense.
bool ip_header_set_colors(ip_header *header, const ip_color_space *space, ip_arena *arena, ip_error *error);
