// What an output carries of its input's metadata, and what it loses.
#include "codec/formats.h"
#include "codec/metadata/exif.h"
#include "codec/metadata/public/public.h"
#include "codec/metadata/xmp.h"
#include "codec/palette.h"

static bool holds_exif_and_xmp(ip_format format) {
    return format != IP_FORMAT_PNM && !ip_format_is_array(format);
}

static bool states_dpi_only_in_exif(ip_format format) {
    return format == IP_FORMAT_WEBP || format == IP_FORMAT_AVIF;
}

static void state_dpi(int dpi, ip_metadata *output) {
    output->dpi_x = output->dpi_y = dpi;
    output->aspect_x = output->aspect_y = 0;
    output->dpi_was_given = true;
}

static void carry_looks(const ip_metadata *input, const ip_destination *destination, ip_metadata *output) {
    bool swaps = destination->changes.swapped_axes;
    output->dpi_x = swaps ? input->dpi_y : input->dpi_x;
    output->dpi_y = swaps ? input->dpi_x : input->dpi_y;
    output->aspect_x = swaps ? input->aspect_y : input->aspect_x;
    output->aspect_y = swaps ? input->aspect_x : input->aspect_y;
    output->icc = destination->changes.profile;
    if (output->icc.size && ip_bytes_equal(output->icc, input->icc)) {
        output->hdr_primaries = input->hdr_primaries;
        output->hdr_curve = input->hdr_curve;
    }
}

static void carry_what_only_the_same_format_can(const ip_metadata *input, const ip_destination *destination,
                                                ip_metadata *output) {
    if (input->remarks_format != destination->format)
        return;
    output->remarks = input->remarks;
    output->remarks_format = input->remarks_format;
    output->has_remarks = input->has_remarks;
    output->is_slice = input->is_slice;
    output->has_placement = input->has_placement && !destination->changes.moved;
    if (destination->format == IP_FORMAT_JPEG)
        output->trailer = input->trailer;
}

// The default policy leaves metadata out of a new file, as the manual says; only what is more than that needs a note.
static const char *name_what_is_left_out(const ip_metadata *input, const ip_destination *destination,
                                         const ip_metadata *output) {
    bool wants_all = destination->policy == IP_METADATA_ALL;
    if (input->trailer.size && !output->trailer.size && (wants_all || !input->trailer_is_remark))
        return "data after the end of the picture";
    if (!wants_all)
        return NULL;
    if ((input->exif.size || input->xmp.size) && !holds_exif_and_xmp(destination->format))
        return "EXIF or XMP data, which this format cannot hold";
    if (input->has_remarks && !output->has_remarks)
        return "texts or tags that only its own format can hold";
    return input->uncarried;
}

static bool carry_under_policy(const ip_metadata *input, const ip_destination *destination, ip_arena *arena,
                               ip_metadata *output, uint32_t *notes, ip_error *error) {
    ip_metadata_policy policy = destination->policy;
    output->page_at = input->page_at;
    output->page_is_big_endian = input->page_is_big_endian;
    if (policy != IP_METADATA_NONE)
        carry_looks(input, destination, output);
    if (destination->dpi)
        state_dpi(destination->dpi, output);
    if (policy == IP_METADATA_ALL)
        carry_what_only_the_same_format_can(input, destination, output);
    if (policy == IP_METADATA_ALL || policy == IP_METADATA_DEFAULT) {
        output->uncarried = name_what_is_left_out(input, destination, output);
        *notes |= output->uncarried ? IP_NOTE_DATA_LEFT_OUT : 0;
        *notes |= input->has_placement && !output->has_placement ? IP_NOTE_PLACEMENT_LEFT_OUT : 0;
    }
    if (!holds_exif_and_xmp(destination->format))
        return true;
    if (policy == IP_METADATA_ALL && input->xmp.size &&
        !ip_xmp_for_output(input->xmp, output, destination, arena, &output->xmp, error))
        return false;
    ip_bytes exif = policy == IP_METADATA_ALL ? input->exif : (ip_bytes){0};
    if (!ip_exif_for_output(exif, output->orientation, destination, arena, &output->exif, error))
        return false;
    if (destination->dpi && (output->exif.size || states_dpi_only_in_exif(destination->format)) &&
        !ip_exif_state_dpi(&output->exif, destination->dpi, arena, error))
        return false;
    return destination->format != IP_FORMAT_PNG || policy == IP_METADATA_NONE ||
           ip_png_remarks_for_output(input, destination, arena, output, error);
}

static bool holds_palette(const ip_destination *destination) {
    return destination->shape.channels == 1 &&
           (destination->format == IP_FORMAT_PNG || destination->format == IP_FORMAT_TIFF);
}

// Padding, or any computed value, may be an index beyond the input's table, which a PNG must not have.
static const ip_palette *palette_for(const ip_palette *original, bool may_gain_indices, ip_arena *arena) {
    ip_palette *palette = ip_arena_copy(arena, original, sizeof *palette);
    if (palette && may_gain_indices)
        palette->count = IP_PALETTE_SIZE;
    return palette;
}

bool ip_metadata_for_output(const ip_metadata *input, const ip_destination *destination, ip_arena *arena,
                            ip_metadata *output, uint32_t *notes, ip_error *error) {
    *output = (ip_metadata){.orientation = destination->changes.turned_upright ? 1 : ip_max(input->orientation, 1)};
    ip_destination described = *destination;
    ip_metadata published;
    if (destination->policy == IP_METADATA_PUBLIC) {
        published = *input;
        if (!ip_make_metadata_public(&published, arena, notes, error))
            return false;
        input = &published;
        described.policy = IP_METADATA_ALL;
    }
    if (input->palette && holds_palette(destination)) {
        output->palette =
            palette_for(input->palette, destination->changes.moved || (*notes & IP_NOTE_INDICES_CHANGED), arena);
        if (!output->palette)
            return ip_fail_memory(error);
        // No stage has touched its colours.
        described.changes.profile = input->icc;
        described.changes.in_srgb = false;
        *notes |= input->palette->alpha_count && destination->format == IP_FORMAT_TIFF ? IP_NOTE_DATA_LEFT_OUT : 0;
    } else if (input->palette && !ip_format_is_array(destination->format)) {
        *notes |= IP_NOTE_PALETTE_LEFT_OUT;
    }
    return carry_under_policy(input, &described, arena, output, notes, error);
}
