// A JPEG from another's coefficients: turned, flipped or cropped, with new tables and metadata, and without loss.
#include "codec/formats.h"
#include "codec/jpeg/head.h"
#include "codec/jpeg/repack/coefficients.h"
#include "codec/jpeg/segments.h"
#include "codec/metadata/color_space.h"
#include "codec/metadata/exif.h"

#include <math.h>

enum { MARKER_SIZE = 2, SEGMENT_HEAD = 4, ADOBE_SIZE = 12, MARKER_ADOBE = IP_MARKER_APP0 + 14 };

// What the segments in front of the first scan say.
typedef struct layout {
    int block_width, block_height; // of a block of the coarsest component
    bool is_progressive;
    bool has_jfif;
    bool takes_jfif; // which declares the components to be gray or YCbCr
    ip_bytes adobe;  // the payload that declares them otherwise
} layout;

static layout read_layout(ip_bytes file) {
    enum { COUNT_AT = 5, COMPONENTS_AT = 6, COMPONENT_SIZE = 3, PROCESS_BITS = 3, PROGRESSIVE = 2 };
    layout found = {8, 8};
    int count = 0;
    bool is_named_rgb = false;
    for (ip_segment segment; ip_jpeg_next_segment(&file, &segment) && segment.marker != IP_MARKER_SOS;) {
        found.has_jfif |= ip_jpeg_kind_of(segment) == IP_SEGMENT_JFIF;
        if (segment.marker == MARKER_ADOBE && segment.payload.size >= ADOBE_SIZE &&
            ip_bytes_match(segment.payload, 0, IP_LITERAL("Adobe")))
            found.adobe = (ip_bytes){segment.payload.data, ADOBE_SIZE};
        if (!ip_jpeg_is_frame_header(segment.marker))
            continue;
        const uint8_t *components = segment.payload.data + COMPONENTS_AT;
        count = segment.payload.data[COUNT_AT];
        found.is_progressive = (segment.marker & PROCESS_BITS) == PROGRESSIVE;
        is_named_rgb = count == 3 && components[0] == 'R' && components[3] == 'G' && components[6] == 'B';
        for (int i = 0; count > 1 && i < count; i++) {
            found.block_width = ip_max(found.block_width, 8 * (components[COMPONENT_SIZE * i + 1] >> 4));
            found.block_height = ip_max(found.block_height, 8 * (components[COMPONENT_SIZE * i + 1] & 15));
        }
    }
    bool is_rgb = found.adobe.size ? found.adobe.data[ADOBE_SIZE - 1] == 0 : is_named_rgb;
    found.takes_jfif = found.has_jfif || count == 1 || (count == 3 && !is_rgb);
    return found;
}

// A span of the result starts at 0 and comes from the source's points p as step * p + offset.
static bool find_span(double step, double offset, int size, int source_size, int block, int *start) {
    double first = step > 0 ? -offset : offset - size;
    if (fabs(step) != 1 || first < 0 || first + size > source_size || fmod(first, block) != 0)
        return false;
    *start = (int)first;
    return step > 0 || size % block == 0;
}

static bool find_move(const ip_original *original, const layout *found, ip_jpeg_move *move) {
    ip_geometry to = original->geometry;
    ip_shape source = original->header->shape, target = original->shape;
    bool transposes = ip_geometry_swaps_axes(to);
    if (transposes) {
        to = (ip_geometry){to.d, to.e, to.f, to.a, to.b, to.c};
        target = (ip_shape){.width = target.height, .height = target.width};
    }
    *move = (ip_jpeg_move){{0, 0, target.width, target.height},
                           target.width != source.width || target.height != source.height,
                           to.a < 0,
                           to.e < 0,
                           transposes};
    return to.b == 0 && to.d == 0 &&
           find_span(to.a, to.c, target.width, source.width, found->block_width, &move->area.x) &&
           find_span(to.e, to.f, target.height, source.height, found->block_height, &move->area.y);
}

static bool codes_pixels(int marker) {
    enum { RESTART_INTERVAL = 0xdd };
    return (marker & 0xf0) == IP_MARKER_SOF0 || marker == IP_MARKER_SOS || marker == IP_MARKER_DQT ||
           marker == RESTART_INTERVAL;
}

// Replaces a file with one that holds only what its pixels need, which leaves nothing between the segments.
static bool strip(ip_bytes *file, const layout *found, ip_arena *arena, ip_error *error) {
    uint8_t *start = ip_arena_take(arena, file->size + SEGMENT_HEAD + ADOBE_SIZE + MARKER_SIZE);
    if (!start)
        return ip_fail_memory(error);
    uint8_t *at = ip_put_be16(start, 0xff00 | IP_MARKER_SOI);
    if (found->adobe.size)
        at = ip_put_bytes(ip_put_be16(ip_put_be16(at, 0xff00 | MARKER_ADOBE), 2 + ADOBE_SIZE), found->adobe);
    ip_bytes rest = ip_bytes_from(*file, MARKER_SIZE);
    ip_segment segment = {0};
    for (bool goes_on = true; goes_on;) {
        ip_bytes scan = segment.marker == IP_MARKER_SOS ? rest : (ip_bytes){0};
        bool is_found = ip_jpeg_next_segment(&rest, &segment);
        goes_on = is_found && segment.marker != IP_MARKER_EOI && segment.marker != IP_MARKER_SOI;
        const uint8_t *marker = is_found ? segment.payload.data - (goes_on ? SEGMENT_HEAD : MARKER_SIZE) : NULL;
        at = ip_put_bytes(at, is_found && scan.size ? (ip_bytes){scan.data, (size_t)(marker - scan.data)} : scan);
        if (goes_on && codes_pixels(segment.marker))
            at = ip_put_bytes(at, (ip_bytes){marker, SEGMENT_HEAD + segment.payload.size});
    }
    *file = (ip_bytes){start, (size_t)(ip_put_be16(at, 0xff00 | IP_MARKER_EOI) - start)};
    return true;
}

// `scans` is the stripped original, and ends up empty when the move cannot be made.
static bool code_anew(const layout *found, ip_jpeg_move move, const ip_encode_options *options, ip_arena *arena,
                      ip_bytes *scans, ip_error *error) {
    bool moves = move.crops || move.mirrors_x || move.mirrors_y || move.transposes;
    ip_bytes coded = *scans;
    if (moves && !ip_jpeg_move_coefficients(*scans, move, options->progressive, arena, &coded, error))
        return false;
    bool wants_progression = options->progressive && !found->is_progressive;
    bool recodes = moves ? options->optimize && !options->progressive : options->optimize || wants_progression;
    if (coded.size && recodes && !ip_jpeg_recode_coefficients(coded, options->progressive, arena, &coded, error))
        return false;
    if (coded.size && coded.data != scans->data && !strip(&coded, found, arena, error))
        return false;
    if (moves || (coded.size && (!options->optimize || coded.size < scans->size)))
        *scans = coded;
    return true;
}

static bool leave_out_jfif(ip_bytes *head, ip_arena *arena, ip_error *error) {
    ip_bytes rest = ip_bytes_from(*head, MARKER_SIZE);
    ip_jpeg_next_segment(&rest, &(ip_segment){0});
    uint8_t *start = ip_arena_take(arena, MARKER_SIZE + rest.size);
    if (!start)
        return ip_fail_memory(error);
    ip_put_bytes(ip_put_be16(start, 0xff00 | IP_MARKER_SOI), rest);
    *head = (ip_bytes){start, MARKER_SIZE + rest.size};
    return true;
}

static bool states_colors(ip_bytes exif) {
    ip_directory first;
    ip_color_space space;
    return ip_directory_first(exif, &first) && ip_exif_color_space(&first, &space);
}

bool ip_jpeg_repack(const ip_original *original, const ip_metadata *metadata, const ip_encode_options *options,
                    ip_arena *arena, ip_encoded *file, ip_error *error) {
    layout found = read_layout(original->file);
    ip_jpeg_move move;
    ip_bytes scans = original->file;
    if (!find_move(original, &found, &move))
        return true;
    if (!strip(&scans, &found, arena, error) || !code_anew(&found, move, options, arena, &scans, error))
        return false;
    if (scans.size == 0)
        return true;

    ip_metadata stated = *metadata;
    if (stated.dpi_was_given && !found.takes_jfif && !ip_exif_state_dpi(&stated.exif, (int)stated.dpi_x, arena, error))
        return false;
    file->body = ip_bytes_from(scans, MARKER_SIZE);
    if (!ip_jpeg_write_metadata(original->shape, &stated, arena, &file->head, error))
        return false;
    // A file that has grown does without the profile and the JFIF segment that its original did without.
    bool has_grown = options->optimize && ip_encoded_size(file) + stated.trailer.size > original->file.size;
    if (has_grown && original->header->metadata.icc_is_derived && states_colors(stated.exif)) {
        stated.icc = (ip_bytes){0};
        if (!ip_jpeg_write_metadata(original->shape, &stated, arena, &file->head, error))
            return false;
    }
    return (found.takes_jfif && (found.has_jfif || stated.dpi_was_given || !has_grown)) ||
           leave_out_jfif(&file->head, arena, error);
}
