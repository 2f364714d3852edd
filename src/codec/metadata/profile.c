// Writes the ICC profile of a colour space: version 4, with a matrix and curves. Little CMS could, but it is optional,
// stamps the time, and takes longer than the rest of a header.
#include "codec/metadata/color_space.h"

#include <math.h>

typedef struct matrix {
    double at[3][3];
} matrix;

static const double D50[3] = {0.9642, 1, 0.8249};

static matrix product(matrix a, matrix b) {
    matrix result = {0};
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            for (int k = 0; k < 3; k++)
                result.at[row][column] += a.at[row][k] * b.at[k][column];
    return result;
}

static double cofactor(const matrix *m, int row, int column) {
    int r1 = (row + 1) % 3, r2 = (row + 2) % 3, c1 = (column + 1) % 3, c2 = (column + 2) % 3;
    return m->at[r1][c1] * m->at[r2][c2] - m->at[r1][c2] * m->at[r2][c1];
}

// Not finite where there is none.
static matrix inverse(matrix m) {
    double determinant = 0;
    for (int column = 0; column < 3; column++)
        determinant += m.at[0][column] * cofactor(&m, 0, column);
    matrix result;
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            result.at[column][row] = cofactor(&m, row, column) / determinant;
    return result;
}

static double dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

// Gives the matrix from linear RGB to XYZ under D50, and Bradford's adaptation that is a part of it.
static bool find_matrices(const double points[4][2], matrix *to_xyz, matrix *adaptation) {
    static const matrix BRADFORD = {{{0.8951, 0.2664, -0.1614}, {-0.7502, 1.7135, 0.0367}, {0.0389, -0.0685, 1.0296}}};
    const double *xy = points[IP_WHITE];
    const double white[3] = {xy[0] / xy[1], 1, (1 - xy[0] - xy[1]) / xy[1]};
    matrix primaries, amounts = {0}, gains = {0};
    for (int c = 0; c < 3; c++) {
        primaries.at[0][c] = points[c][0];
        primaries.at[1][c] = points[c][1];
        primaries.at[2][c] = 1 - points[c][0] - points[c][1];
    }
    matrix from_xyz = inverse(primaries);
    bool is_sound = true;
    for (int c = 0; c < 3; c++) {
        amounts.at[c][c] = dot(from_xyz.at[c], white);
        gains.at[c][c] = dot(BRADFORD.at[c], D50) / dot(BRADFORD.at[c], white);
        is_sound &= amounts.at[c][c] > 0 && gains.at[c][c] > 0.01 && gains.at[c][c] < 100;
    }
    *adaptation = product(inverse(BRADFORD), product(gains, BRADFORD));
    *to_xyz = product(*adaptation, product(primaries, amounts));
    for (int i = 0; i < 9; i++)
        is_sound &= fabs(to_xyz->at[i / 3][i % 3]) < 100;
    return is_sound;
}

// Up to half of paper white, 203 cd/m2 by ITU-R BT.2408, light stays as it is. All above shares the other half.
static double tone_mapped(double nits) {
    double light = nits / 203;
    return light <= 0.5 ? light : 1 - 0.25 / light;
}

static double pq_nits(double level) {
    double root = pow(level, 32. / 2523);
    return 10000 * pow(fmax(root - 107. / 128, 0) / (2413. / 128 - 2392. / 128 * root), 8192. / 1305);
}

// On the reference display of 1000 cd/m2.
static double hlg_nits(double level) {
    double scene = level <= 0.5 ? level * level / 3 : (exp((level - 0.55991073) / 0.17883277) + 0.28466892) / 12;
    return 1000 * pow(scene, 1.2);
}

static double srgb_light(double level) {
    return level <= 0.04045 ? level / 12.92 : pow((level + 0.055) / 1.055, 2.4);
}

static double light_of(const ip_color_space *space, int channel, int code) {
    double level = space->narrow_range ? ip_clamp(code - 16, 0, 219) / 219. : code / 255.;
    switch (space->curve) {
    case IP_CURVE_POWER:
        return pow(level, space->powers[channel]);
    case IP_CURVE_TABLE:
        return space->tables[channel][code] / (double)UINT16_MAX;
    case IP_CURVE_PQ:
        return tone_mapped(pq_nits(level));
    case IP_CURVE_HLG:
        return tone_mapped(hlg_nits(level));
    default:
        return srgb_light(level);
    }
}

// A power of 2.2 is how sRGB is stated where nothing finer can be.
static bool has_srgb_curve(const ip_color_space *space) {
    bool is_near = !space->narrow_range && space->curve != IP_CURVE_PQ && space->curve != IP_CURVE_HLG;
    for (int c = 0; c < 3; c++) {
        is_near &= space->curve != IP_CURVE_POWER || fabs(space->powers[c] - 2.2) < 0.03;
        for (int code = 0; space->curve == IP_CURVE_TABLE && code < IP_TABLE_LEVELS; code++)
            is_near &= fabs(light_of(space, c, code) - srgb_light(code / 255.)) < 0.01;
    }
    return is_near;
}

static bool has_srgb_points(const ip_color_space *space) {
    ip_color_space srgb;
    ip_color_space_srgb(&srgb);
    bool is_near = true;
    for (int i = 0; i < 8; i++)
        is_near &= fabs(space->points[i / 2][i % 2] - srgb.points[i / 2][i % 2]) < 0.004;
    return is_near;
}

static bool has_sound_curve(const ip_color_space *space) {
    bool is_sound = true;
    for (int c = 0; c < 3; c++) {
        is_sound &= space->curve != IP_CURVE_POWER || (space->powers[c] >= 0.1 && space->powers[c] <= 10);
        is_sound &= space->curve != IP_CURVE_TABLE || space->tables[c][0] < space->tables[c][IP_TABLE_LEVELS - 1];
    }
    return is_sound;
}

enum { HEADER_SIZE = 128, TAG_RECORD_SIZE = 12, PROFILE_ROOM = 2560 };

typedef struct writer {
    uint8_t *start;
    uint8_t *record; // the next in the table of tags
    uint8_t *tag, *at;
} writer;

static void put_fixed(writer *profile, double value) {
    profile->at = ip_put_be32(profile->at, (uint32_t)(int32_t)lround(value * 65536));
}

static void open_tag(writer *profile, const char *type) {
    profile->tag = profile->at;
    profile->at = ip_put_bytes(profile->at, ip_bytes_of(type)) + 4;
}

static void close_tag(writer *profile, const char *name) {
    size_t size = (size_t)(profile->at - profile->tag);
    profile->record = ip_put_bytes(profile->record, ip_bytes_of(name));
    profile->record = ip_put_be32(profile->record, (uint32_t)(profile->tag - profile->start));
    profile->record = ip_put_be32(profile->record, (uint32_t)size);
    profile->at = profile->tag + ip_round_up(size, 4);
}

static void put_text(writer *profile, const char *name, const char *text) {
    enum { RECORD_SIZE = 12, TEXT_AT = 28 };
    open_tag(profile, "mluc");
    profile->at = ip_put_bytes(ip_put_be32(ip_put_be32(profile->at, 1), RECORD_SIZE), IP_LITERAL("enUS"));
    profile->at = ip_put_be32(ip_put_be32(profile->at, 2 * (uint32_t)strlen(text)), TEXT_AT);
    while (*text)
        profile->at = ip_put_be16(profile->at, (uint8_t)*text++);
    close_tag(profile, name);
}

static void put_numbers(writer *profile, const char *name, const char *type, const double *numbers, int count) {
    open_tag(profile, type);
    for (int i = 0; i < count; i++)
        put_fixed(profile, numbers[i]);
    close_tag(profile, name);
}

static void put_curve(writer *profile, const char *name, const ip_color_space *space, int channel) {
    enum { POWER_FUNCTION = 0, SRGB_FUNCTION = 3 };
    static const double SRGB[] = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    bool is_power = space->curve == IP_CURVE_POWER;
    if ((is_power || space->curve == IP_CURVE_SRGB) && !space->narrow_range) {
        open_tag(profile, "para");
        profile->at = ip_put_be16(profile->at, is_power ? POWER_FUNCTION : SRGB_FUNCTION) + 2;
        for (size_t i = 0; i < (is_power ? 1 : IP_COUNT_OF(SRGB)); i++)
            put_fixed(profile, is_power ? space->powers[channel] : SRGB[i]);
    } else {
        open_tag(profile, "curv");
        profile->at = ip_put_be32(profile->at, IP_TABLE_LEVELS);
        for (int code = 0; code < IP_TABLE_LEVELS; code++)
            profile->at = ip_put_be16(profile->at, (uint32_t)lround(UINT16_MAX * light_of(space, channel, code)));
    }
    close_tag(profile, name);
}

// `start` has PROFILE_ROOM zeros. Without matrices the profile is gray.
static ip_bytes write_profile(uint8_t *start, const ip_color_space *space, const matrix *to_xyz,
                              const matrix *adaptation) {
    enum { VERSION_AT = 8, WHITE_AT = 68 };
    static const char *const COLORANTS[] = {"rXYZ", "gXYZ", "bXYZ"}, *const CURVES[] = {"rTRC", "gTRC", "bTRC"};
    uint32_t tags = to_xyz ? 10 : 4;
    uint8_t *at = ip_put_bytes(start + VERSION_AT, IP_LITERAL("\4\x30\0\0mntr"));
    at = ip_put_bytes(at, ip_bytes_of(to_xyz ? "RGB XYZ " : "GRAYXYZ "));
    ip_put_bytes(at, IP_LITERAL("\x07\xd0\0\1\0\1\0\0\0\0\0\0acsp")); // the first of January 2000
    writer profile = {.start = start, .record = ip_put_be32(start + HEADER_SIZE, tags), .at = start + WHITE_AT};
    for (int i = 0; i < 3; i++)
        put_fixed(&profile, D50[i]);

    profile.at = profile.record + tags * TAG_RECORD_SIZE;
    put_text(&profile, "desc",
             space->curve == IP_CURVE_PQ    ? "PQ, tone-mapped"
             : space->curve == IP_CURVE_HLG ? "HLG, tone-mapped"
                                            : "The colours that the source stated");
    put_text(&profile, "cprt", "No copyright");
    put_numbers(&profile, "wtpt", "XYZ ", D50, 3);
    if (to_xyz) {
        double cells[9];
        memcpy(cells, adaptation->at, sizeof cells);
        put_numbers(&profile, "chad", "sf32", cells, 9);
        for (int c = 0; c < 3; c++) {
            put_numbers(&profile, COLORANTS[c], "XYZ ",
                        (double[]){to_xyz->at[0][c], to_xyz->at[1][c], to_xyz->at[2][c]}, 3);
            put_curve(&profile, CURVES[c], space, c);
        }
    } else {
        put_curve(&profile, "kTRC", space, 0);
    }
    ip_bytes written = {start, (size_t)(profile.at - start)};
    ip_put_be32(start, (uint32_t)written.size);
    return written;
}

bool ip_header_set_colors(ip_header *header, const ip_color_space *space, ip_arena *arena, ip_error *error) {
    ip_metadata *metadata = &header->metadata;
    bool is_gray = header->shape.channels < 3;
    matrix to_xyz, adaptation;
    header->states_colors = true;
    metadata->icc = (ip_bytes){0};
    if ((has_srgb_curve(space) && (is_gray || has_srgb_points(space))) || !has_sound_curve(space) ||
        (!is_gray && !find_matrices(space->points, &to_xyz, &adaptation)))
        return true;
    uint8_t *room = ip_arena_take_zeroed(arena, PROFILE_ROOM);
    if (!room)
        return ip_fail_memory(error);
    metadata->icc = write_profile(room, space, is_gray ? NULL : &to_xyz, &adaptation);
    metadata->icc_is_derived = true;
    if (space->curve == IP_CURVE_PQ || space->curve == IP_CURVE_HLG) {
        metadata->hdr_primaries = space->coded_primaries;
        metadata->hdr_curve = space->coded_curve;
    }
    return true;
}
