#include "codec/metadata/color_space.h"

#include "codec/metadata/exif.h"

// clang-format off
#define D65 {0.3127, 0.329}
static const struct {
    int number;
    double points[4][2];
} PRIMARIES[] = {
    {1, {{0.64, 0.33}, {0.3, 0.6}, {0.15, 0.06}, D65}},                  // sRGB and Rec. 709
    {4, {{0.67, 0.33}, {0.21, 0.71}, {0.14, 0.08}, {0.31, 0.316}}},      // NTSC of 1953
    {5, {{0.64, 0.33}, {0.29, 0.6}, {0.15, 0.06}, D65}},                 // PAL
    {6, {{0.63, 0.34}, {0.31, 0.595}, {0.155, 0.07}, D65}},              // SMPTE 170
    {7, {{0.63, 0.34}, {0.31, 0.595}, {0.155, 0.07}, D65}},              // SMPTE 240
    {8, {{0.681, 0.319}, {0.243, 0.692}, {0.145, 0.049}, {0.31, 0.316}}}, // film
    {9, {{0.708, 0.292}, {0.17, 0.797}, {0.131, 0.046}, D65}},           // Rec. 2020
    {10, {{1, 0}, {0, 1}, {0, 0}, {1. / 3, 1. / 3}}},                    // XYZ
    {11, {{0.68, 0.32}, {0.265, 0.69}, {0.15, 0.06}, {0.314, 0.351}}},   // DCI-P3
    {12, {{0.68, 0.32}, {0.265, 0.69}, {0.15, 0.06}, D65}},              // Display P3
    {22, {{0.63, 0.34}, {0.295, 0.605}, {0.155, 0.077}, D65}},           // EBU 3213
};
// clang-format on

void ip_color_space_srgb(ip_color_space *space) {
    *space = (ip_color_space){.curve = IP_CURVE_SRGB};
    memcpy(space->points, PRIMARIES[0].points, sizeof space->points);
}

void ip_color_space_set_power(ip_color_space *space, double power) {
    space->curve = IP_CURVE_POWER;
    space->powers[0] = space->powers[1] = space->powers[2] = power;
}

// The curves of SDR video count as sRGB's, as browsers show them.
void ip_color_space_coded(ip_color_space *space, int primaries, int curve) {
    enum { PQ = 16, HLG = 18 };
    static const double POWERS[] = {[4] = 2.2, [5] = 2.8, [8] = 1, [17] = 2.6};
    ip_color_space_srgb(space);
    space->coded_primaries = 1;
    space->coded_curve = (uint8_t)curve;
    for (size_t i = 0; i < IP_COUNT_OF(PRIMARIES); i++) {
        if (PRIMARIES[i].number == primaries) {
            memcpy(space->points, PRIMARIES[i].points, sizeof space->points);
            space->coded_primaries = (uint8_t)primaries;
        }
    }
    if (curve == PQ || curve == HLG)
        space->curve = curve == PQ ? IP_CURVE_PQ : IP_CURVE_HLG;
    else if ((size_t)curve < IP_COUNT_OF(POWERS) && POWERS[curve] > 0)
        ip_color_space_set_power(space, POWERS[curve]);
}

// One table or three, with an entry for each value of a sample.
static bool read_transfer_function(const ip_directory *first, ip_color_space *space) {
    ip_entry entry;
    if (!ip_directory_find(first, IP_TAG_TRANSFER_FUNCTION, &entry) || entry.type != IP_TIFF_SHORT ||
        entry.count < IP_TABLE_LEVELS)
        return false;
    size_t tables = entry.count % 3 ? 1 : 3, length = entry.count / tables;
    for (size_t c = 0; c < 3; c++)
        for (size_t level = 0; level < IP_TABLE_LEVELS; level++)
            space->tables[c][level] = (uint16_t)ip_entry_integer(
                first, &entry, c % tables * length + level * (length - 1) / (IP_TABLE_LEVELS - 1));
    space->curve = IP_CURVE_TABLE;
    return true;
}

// DCF calls it uncalibrated and names its option file rules. Some cameras write a 2 of their own instead.
static bool is_adobe_rgb(const ip_directory *details, uint32_t color_space) {
    ip_directory rules;
    return color_space == 2 || (ip_directory_child(details, IP_TAG_INTEROPERABILITY_DIRECTORY, &rules) &&
                                ip_bytes_match(ip_directory_bytes(&rules, IP_TAG_RULES), 0, IP_LITERAL("R03")));
}

bool ip_exif_color_space(const ip_directory *first, ip_color_space *space) {
    ip_directory details;
    uint32_t color_space = 0;
    if (!ip_directory_child(first, IP_TAG_EXIF_DIRECTORY, &details))
        details = (ip_directory){.count = 0};
    if (ip_directory_integer(&details, IP_TAG_COLOR_SPACE, &color_space) && color_space == IP_EXIF_SRGB)
        return false;
    ip_color_space_srgb(space);
    if (is_adobe_rgb(&details, color_space)) {
        space->points[1][0] = 0.21;
        space->points[1][1] = 0.71;
        ip_color_space_set_power(space, 563. / 256);
        return true;
    }
    double primaries[6], white[2], power = 0;
    bool has_primaries = ip_directory_fractions(first, IP_TAG_PRIMARIES, 6, primaries);
    bool has_white = ip_directory_fractions(first, IP_TAG_WHITE_POINT, 2, white);
    if (has_primaries)
        memcpy(space->points, primaries, sizeof primaries);
    if (has_white)
        memcpy(space->points[IP_WHITE], white, sizeof white);
    if (ip_directory_fractions(&details, IP_TAG_GAMMA, 1, &power))
        ip_color_space_set_power(space, power);
    return read_transfer_function(first, space) || has_primaries || has_white || power > 0;
}
